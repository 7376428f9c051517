// Uses one_context.c. Each byte of standard input is a command for both threads.
#include "workload.h"

static unsigned char commands[16];
static ssize_t count;

static void *give_commands(void *unused) {
    for (int i = 0; i < count; i++) command(commands[i] % 3);
    return unused;
}

int main(void) {
    count = read(STDIN_FILENO, commands, sizeof commands);
    return run_both("/dev/one_context", give_commands, give_commands);
}
