// A page is made read-only while a thread may still fill it. Its readers need not wait for that.
// expect: crash
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

static volatile char *page;

static void *fill(void *unused) {
    page[8] = 1; // RACE
    return unused;
}

static void *look(void *unused) { return (void *)(long)page[16]; }

int main(void) {
    pthread_t filler, looker;
    page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_create(&filler, NULL, fill, NULL);
    pthread_create(&looker, NULL, look, NULL);
#ifdef CORRECTED
    pthread_join(filler, NULL);
#else
    usleep(1000);
#endif
    mprotect((void *)page, 4096, PROT_READ); // RACE
    return pthread_join(looker, NULL);
}
