// CVE-2014-0196: a write to a pseudo-terminal and its echo fill one buffer.
#include "two_calls.h"

#include <pty.h>

// Two such writes just fit the kernel's largest buffer.
static char text[1792];
static int master;

static void write_text(void) { (void)!write(file, text, sizeof text); }

static void type_text(void) { (void)!write(master, text, 600); }

int main(void) {
    struct termios mode = {.c_lflag = ECHO};
    memset(text, 'a', sizeof text);
    MUST(openpty(&master, &file, NULL, &mode, NULL));
    write_text();
    run_both(write_text, type_text);
    return close(file) || close(master);
}
