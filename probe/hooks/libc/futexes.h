// Futexes that the program waits on itself, as the C++ and Rust libraries do.
#pragma once

#include <stdint.h>

// Takes the system call's six arguments, and returns as the kernel does.
long call_futex(const long *arguments, uintptr_t pc);
