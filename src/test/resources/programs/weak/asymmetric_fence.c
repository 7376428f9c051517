// One side has only a compiler barrier, because the other makes every processor fence.
// expect: nothing
#include <assert.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_int is_reading, is_writing, entered;

static void *read_side(void *unused) {
    atomic_store_explicit(&is_reading, 1, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    if (!atomic_load_explicit(&is_writing, memory_order_relaxed)) entered++;
    return unused;
}

int main(void) {
    pthread_t reader;
    syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
    pthread_create(&reader, NULL, read_side, NULL);
    atomic_store_explicit(&is_writing, 1, memory_order_relaxed);
    syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
    if (!atomic_load_explicit(&is_reading, memory_order_relaxed)) entered++;
    pthread_join(reader, NULL);
    assert(entered < 2);
    return 0;
}
