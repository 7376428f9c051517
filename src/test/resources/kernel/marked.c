// One access of each kind in a function of that name, and code outside .text.
#include <linux/atomic.h>
#include <linux/module.h>

static int word;
static atomic_t counter;

#define ACCESS(name) static noinline __used int name(void)

ACCESS(read_plainly) { return word; }
ACCESS(read_once) { return READ_ONCE(word) ? read_plainly() : 7; }
ACCESS(read_racily) { return data_race(word); }
ACCESS(read_atomic) { return atomic_read(&counter); }

static int __init start(void) {
    atomic_set(&counter, 1);
    return 0;
}

static void __exit stop(void) { word++; }

module_init(start);
module_exit(stop);
MODULE_DESCRIPTION("Accesses for Deadheat's tests");
MODULE_LICENSE("Apache-2.0");
