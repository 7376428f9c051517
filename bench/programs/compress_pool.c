// Bound by memory accesses: two workers search blocks of one shared text for repeats. Argument: MiB of text.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { BLOCK = 1 << 16, SLOTS = 1 << 12, CHAIN = 8 };
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned char *text;
static long blocks, next_block, saved;

static int common_length(const unsigned char *a, const unsigned char *b) {
    int length = 0;
    while (length < 32 && a[length] == b[length]) length++;
    return length;
}

static long bytes_saved(const unsigned char *block) {
    int *head = calloc(SLOTS, sizeof *head), *earlier = calloc(BLOCK, sizeof *earlier);
    long total = 0;
    for (int at = 1; at < BLOCK - 32; at++) {
        int slot = (block[at] * 961 + block[at + 1] * 31 + block[at + 2]) % SLOTS, best = 0;
        for (int from = head[slot], tries = 0; from && tries < CHAIN; from = earlier[from], tries++) {
            int length = common_length(block + from, block + at);
            if (length > best) best = length;
        }
        earlier[at] = head[slot];
        head[slot] = at;
        total += best > 3;
    }
    free(head);
    free(earlier);
    return total;
}

static void *work(void *unused) {
    for (long found = 0;;) {
        pthread_mutex_lock(&lock);
        saved += found;
        long mine = next_block++;
        pthread_mutex_unlock(&lock);
        if (mine >= blocks) return unused;
        found = bytes_saved(text + mine * BLOCK);
    }
}

int main(int argc, char **argv) {
    blocks = (argc > 1 ? atol(argv[1]) : 1) * 16;
    text = malloc(blocks * BLOCK);
    unsigned state = 1;
    for (long i = 0; i < blocks * BLOCK; i++) text[i] = "etaoin s"[(state = state * 1103515245 + 12345) >> 29];
    pthread_t a, b;
    pthread_create(&a, NULL, work, NULL);
    pthread_create(&b, NULL, work, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    printf("%ld\n", saved);
    free(text);
    return 0;
}
