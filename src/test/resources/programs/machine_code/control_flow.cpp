// Every way in which control can reach rewritten code, in two threads. The output must not change.
#include <algorithm>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <execinfo.h>
#include <pthread.h>
#include <stdexcept>
#include <string>
#include <unistd.h>
#include <vector>

#define KEEP __attribute__((noinline))

struct Counted {
    long &count;
    ~Counted() { count++; }
};

KEEP static long by_table(unsigned key, long value) {
    switch (key % 8) {
    case 0: return value + 3;
    case 1: return value * 7;
    case 2: return value ^ 0x55;
    case 3: value -= 11; [[fallthrough]];
    case 4: return value / 3;
    case 5: return value << 2;
    case 6: return ~value;
    default: return value % 1000;
    }
}

KEEP static long by_labels(const unsigned char *code) {
    static void *labels[] = {&&stop, &&add, &&twice};
    long value = 1;
    goto *labels[*code++];
add:
    value += 5;
    goto *labels[*code++];
twice:
    value *= 2;
    goto *labels[*code++];
stop:
    return value;
}

KEEP static void throw_from(int depth, long &destroyed) {
    Counted guard{destroyed};
    if (depth == 0) throw std::runtime_error(std::string(30, 'x'));
    throw_from(depth - 1, destroyed);
}

KEEP static void leap(jmp_buf &place) { longjmp(place, 7); }

// The flags, the red zone and a short-only branch all live across accesses.
KEEP static long by_hand(long *cells) {
    long result;
    asm volatile("mov %[cells], -120(%%rsp); mov $3, %%ecx; xor %%eax, %%eax; stc\n"
                 "1: adc -8(%[cells], %%rcx, 8), %%rax; incq (%[cells]); loop 1b\n"
                 "sub -120(%%rsp), %%rax; add %[cells], %%rax"
                 : "=&a"(result) : [cells] "r"(cells) : "rcx", "memory", "cc");
    return result;
}

__attribute__((target("avx2"))) KEEP static long by_vectors(const int *values) {
    typedef int eight __attribute__((vector_size(32), aligned(4)));
    eight sum = {};
    for (int i = 0; i < 64; i += 8) sum += *(const volatile eight *)(values + i);
    return sum[0] + sum[7] * 3L;
}

static thread_local volatile sig_atomic_t signals;

static void *work(void *result) {
    long sum = 0, destroyed = 0;
    for (unsigned i = 0; i < 100; i++) sum = by_table(i * 5, sum + i) % 100000;
    sum += by_labels((const unsigned char *)"\1\2\2\1\2");
    try {
        throw_from(3, destroyed);
    } catch (const std::exception &error) {
        sum += std::string(error.what()).size() + destroyed;
    }
    std::vector<int> values(64);
    for (int i = 0; i < 64; i++) values[i] = i * 37 % 64;
    qsort(values.data(), 64, sizeof(int), [](const void *a, const void *b) { return *(int *)a - *(int *)b; });
    sum += __builtin_cpu_supports("avx2") ? by_vectors(values.data()) : 0;
    std::vector<long> cells{-1, 2, 3};
    sum += by_hand(cells.data());
    void *frames[16];
    raise(SIGUSR1);
    *(long *)result = sum * 100 + backtrace(frames, 2) * 10 + signals;
    jmp_buf place;
    if (!setjmp(place)) leap(place);
    return nullptr;
}

static void *be_cancelled(void *destroyed) {
    Counted guard{*(long *)destroyed};
    for (;;) sleep(100);
}

int main() {
    long results[3] = {};
    pthread_t threads[3];
    signal(SIGUSR1, [](int) { signals = signals + 1; });
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], nullptr, i < 2 ? work : be_cancelled, &results[i]);
    pthread_cancel(threads[2]);
    for (pthread_t thread : threads) pthread_join(thread, nullptr);
    printf("%ld %ld %ld\n", results[0], results[1], results[2]);
}
