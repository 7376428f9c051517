// Stacks that the program provides: a fiber's within main's frame, and a thread's that is used again.
// expect: nothing
#include <pthread.h>
#include <string.h>
#include <ucontext.h>

static ucontext_t home, fiber;
static _Alignas(4096) char given_stack[1 << 18];
static long *counter;

static void *count(void *unused) {
    ++*counter;
    return unused;
}

static void count_in_thread(void) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, given_stack, sizeof given_stack);
    pthread_create(&thread, &attributes, count, NULL);
    pthread_join(thread, NULL);
    memset(given_stack, 0, sizeof given_stack / 2);
}

// Its frame lies below the fiber's stack, and is alive all the while.
__attribute__((noinline)) static long run_fiber(void) {
    long total = 0;
    counter = &total;
    swapcontext(&home, &fiber);
    counter = NULL;
    return total;
}

int main(void) {
    char stack[1 << 16];
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    fiber.uc_link = &home;
    makecontext(&fiber, count_in_thread, 0);
    return run_fiber() != 1;
}
