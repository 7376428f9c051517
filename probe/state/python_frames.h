// The Python frames of a thread, in a process that has CPython 3.11 to 3.14. They are read without
// the GIL, and so with no call that allocates or locks.
#pragma once

#include "state/thread.h"

// A line of Python. It lasts for the run.
struct python_line {
    uint32_t number, length;
    char text[]; // the function's name, a NUL, and the file's path
};

// Null unless the process has such an interpreter. Gives the calling thread's state, if any.
extern const void *(*python_state_of_caller)(void);

void python_frames_prepare(void);

// The innermost lines of the state's stack, from the inside out. Returns how many there are.
size_t python_frames_read(const void *state, const struct python_line **lines, size_t most);

bool python_is_line(uintptr_t address);
