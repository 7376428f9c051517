// <threads.h>, whose types are the POSIX ones under other names.
#pragma once

// Of a POSIX error number.
int c11_status_of(int error);
