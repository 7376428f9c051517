// With -DNEW a second bug joins the first, and shows in the same way: by the exit status or, with
// the argument "hang", as one. The old baseline must not hide it.
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_int tickets, slots = 2;

static void *draw(void *unused) {
    int last = tickets;
    tickets = last + 1;
    return unused;
}

static void *occupy(void *unused) {
#ifdef NEW
    int free = slots;
    slots = free - 1;
#else
    slots--;
#endif
    return unused;
}

static void both(void *(*routine)(void *)) {
    pthread_t one, two;
    pthread_create(&one, NULL, routine, NULL);
    pthread_create(&two, NULL, routine, NULL);
    pthread_join(one, NULL);
    pthread_join(two, NULL);
}

int main(int argc, char **argv) {
    both(draw);
    both(occupy);
    while (argv[argc - 1][0] == 'h' && (tickets != 2 || slots != 0)) usleep(100);
    return tickets != 2 || slots != 0;
}
