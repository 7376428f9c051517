// A program gives up new privileges before it shuts itself in with Landlock or seccomp. That is the
// last moment at which its rewritten code can be opened.
#include "libc/startup.h"
#include "libc/waiting.h"

#include <stdarg.h>
#include <sys/prctl.h>

EXPORT int prctl(int option, ...) {
    unsigned long arguments[4];
    va_list list;
    va_start(list, option);
    for (int i = 0; i < 4; i++) arguments[i] = va_arg(list, unsigned long);
    va_end(list);
    if (option == PR_SET_NO_NEW_PRIVS) start_before_sandbox();
    long result = SYS(SYS_prctl, option, arguments[0], arguments[1], arguments[2], arguments[3]);
    return result < 0 ? fail_with((int)-result) : (int)result;
}
