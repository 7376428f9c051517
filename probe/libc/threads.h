// Creating, ending and joining threads.
#pragma once

#include <pthread.h>
#include <stdint.h>

void thread_calls_prepare(void);

// For the C11 thread functions, which the C library does not route through the POSIX ones.
int create_thread(pthread_t *handle, const pthread_attr_t *attributes, void *(*routine)(void *),
                  void *argument, uintptr_t pc);
int join_thread(pthread_t handle, void **result, uintptr_t pc);
