// How a server shows that it is ready, and that its client has reached it.
#pragma once

#include <sys/types.h>

// Each returns the result of the call that it follows.
int sockets_after_accept(int result);
ssize_t sockets_after_input(int descriptor, ssize_t result);
