// Creating, ending and joining threads.
#pragma once

#include <pthread.h>
#include <stdint.h>

// For the POSIX and the C11 functions: the C library does not route one through the other.
int create_thread(pthread_t *handle, const pthread_attr_t *attributes, void *(*routine)(void *),
                  void *argument, uintptr_t pc);
