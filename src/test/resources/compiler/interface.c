// Asks of the runtime what holds under ThreadSanitizer, and prints "held" if all of it does.
#define _GNU_SOURCE
#include <assert.h>
#include <pthread.h>
#include <sanitizer/tsan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// gcc has no header for these.
typedef const volatile void *memory;
typedef unsigned __int128 wide;
wide __tsan_atomic128_load(memory, int);
size_t __sanitizer_get_allocated_size(memory), __sanitizer_get_current_allocated_bytes(void);
int __sanitizer_get_ownership(memory);
int __sanitizer_install_malloc_and_free_hooks(void (*)(memory, size_t), void (*)(memory));
const char *__tsan_locate_address(void *, char *, size_t, void **, size_t *);
void __tsan_write8_pc(void *, void *);
void __sanitizer_syscall_pre_impl_getpid(void), __sanitizer_cov_trace_cmp4(unsigned, unsigned);

long table[4];
static char *volatile block;
static __thread volatile memory last_allocated, last_freed;
static __thread volatile size_t last_size;

static void on_malloc(memory address, size_t size) { last_allocated = address, last_size = size; }
static void on_free(memory address) { last_freed = address; }

static void check_allocator(void) {
    assert(__sanitizer_install_malloc_and_free_hooks(on_malloc, on_free) == 1);
    size_t before = __sanitizer_get_current_allocated_bytes();
    block = malloc(100);
    assert(last_allocated == block && last_size == 100);
    assert(__sanitizer_get_current_allocated_bytes() >= before + 100);
    assert(__sanitizer_get_ownership(block) && __sanitizer_get_allocated_size(block) == 100);
    assert(!__sanitizer_get_ownership(table) && !__sanitizer_get_ownership(NULL));
    void *start;
    size_t size;
    assert(!strcmp(__tsan_locate_address(block + 8, NULL, 0, &start, &size), "heap"));
    assert(start == block && size == 100);
    free(block);
    assert(last_freed == block && __sanitizer_get_allocated_size(block) == 0);
    assert(__sanitizer_get_current_allocated_bytes() == before);
}

static void check_unaligned(void) {
    char bytes[16] = {0};
    __sanitizer_unaligned_store64(bytes + 1, 0x0807060504030201);
    __sanitizer_unaligned_store16(bytes + 3, 0xBBAA);
    assert(__sanitizer_unaligned_load32(bytes + 1) == 0xBBAA0201 && bytes[8] == 8 && !bytes[9]);
}

__attribute__((noinline)) static void *return_address(void) { return __builtin_return_address(0); }

__attribute__((noinline)) static void check_names(void) {
    char text[4096];
    void *offset, *pc = return_address();
    __sanitizer_symbolize_pc(pc, "in %f.", text, sizeof text);
    assert(!strcmp(text, "in check_names.") && !text[strlen(text) + 1]);
    memset(text, 'x', 8);
    __sanitizer_symbolize_pc(pc, "%f", text, 6);
    assert(strlen(text) < 6 && text[6] == 'x');
    __sanitizer_symbolize_global(table, "%g", text, sizeof text);
    assert(!strcmp(text, "table"));
    assert(__sanitizer_get_module_and_offset_for_pc(pc, text, sizeof text, &offset));
    assert(strstr(text, "/interface") && offset <= pc);
    __sanitizer_print_stack_trace();
}

static void check_recursive_lock(void) {
    static long lock;
    __tsan_mutex_create(&lock, __tsan_mutex_write_reentrant);
    for (int level = 0; level < 3; level++) {
        __tsan_mutex_pre_lock(&lock, 0);
        __tsan_mutex_post_lock(&lock, 0, 0);
    }
    assert(__tsan_mutex_pre_unlock(&lock, __tsan_mutex_recursive_unlock) == 3);
    __tsan_mutex_post_unlock(&lock, 0);
}

static void *check_wide_load(void *unused) {
    static const wide constant = (wide)7 << 64 | 9;
    const wide *volatile place = &constant;
    assert(__tsan_atomic128_load(place, __ATOMIC_SEQ_CST) == ((wide)7 << 64 | 9));
    return unused;
}

int main(void) {
    check_allocator();
    check_unaligned();
    check_names();
    check_recursive_lock();
    assert(__sanitizer_acquire_crash_state() && !__sanitizer_acquire_crash_state());
    __tsan_write8_pc(table, return_address());
    __sanitizer_syscall_pre_impl_getpid();
    __sanitizer_cov_trace_cmp4(1, 2);
    int status;
    if (fork() == 0) _exit(!__sanitizer_get_ownership(block = malloc(1)));
    assert(wait(&status) > 0 && status == 0);
    pthread_t thread;
    pthread_create(&thread, NULL, check_wide_load, NULL);
    pthread_join(thread, NULL);
    puts("held");
}
