// Who can make a descriptor ready: only the run's own threads, or something outside them too.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Whether something other than this process and its children can make the descriptor ready.
bool descriptor_is_outside(int descriptor);

// The file that it was opened on; 0 if it has none, or that is not known.
void origins_note_file(int descriptor, uint32_t file);
uint32_t origins_file_of(int descriptor);

void origins_note_own_pipe(const int ends[2]);
void origins_note_member(int epoll_set, int member);
void origins_note_duplicate(int descriptor, int duplicate);

// The kernel may count completions of asynchronous I/O on any eventfd.
void origins_note_completions(void);

// These descriptors are being closed.
void origins_forget(unsigned first, unsigned last);
