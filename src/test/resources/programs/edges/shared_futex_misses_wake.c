// A process says that it sleeps only after its last look at the work, so the other may not wake it.
// expect: deadlock
// races: none
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static struct mailbox {
    atomic_int has_work, is_asleep;
} *box;

int main(void) {
    box = mmap(NULL, sizeof *box, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (fork() == 0) {
        box->has_work = 1;
        if (atomic_exchange(&box->is_asleep, 0)) syscall(SYS_futex, &box->is_asleep, FUTEX_WAKE, 1);
        _exit(0);
    }
    while (!box->has_work) {
        box->is_asleep = 1;
#ifdef CORRECTED
        if (box->has_work) break;
#endif
        syscall(SYS_futex, &box->is_asleep, FUTEX_WAIT, 1, NULL);
    }
    return wait(NULL) < 0;
}
