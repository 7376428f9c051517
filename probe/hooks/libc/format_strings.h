// The buffers that the arguments of a printf or scanf format point to. Each becomes an access of
// the caller's. A conversion that is not known ends the walk, since it hides where the next ones
// lie.
#pragma once

#include "base/sys.h"

#include <stdarg.h>

// Before a call of the printf family.
void format_access_printed(const char *format, va_list values, uintptr_t pc);

// After one of the scanf family, which has made so many assignments.
void format_access_scanned(const char *format, va_list values, int assigned, uintptr_t pc);
