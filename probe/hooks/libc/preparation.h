// What the interceptors must find out, or set up, before the first run.
#pragma once

void allocator_prepare(void);
void descriptor_table_prepare(void);
void forks_prepare(void);
void process_prepare(void);
void signals_prepare(void);
void thread_calls_prepare(void);
void unsafe_calls_prepare(void);
