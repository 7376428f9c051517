// Two threads race on members of globals, heap blocks and a local variable, each in its own function.
#include <pthread.h>
#include <stdlib.h>

#define APART __attribute__((noinline))

struct worker {
    long id;
    int n, grid[2][3];
};
typedef struct {
    char tag;
    union {
        long whole;
        double real;
    };
} value;
struct packet {
    long length;
    short data[];
};
struct queue {
    long head, tail;
};
struct job {
    long id, state;
};

struct worker pool[3], board;
value cell;
struct worker *workers;
struct packet *packet;
void *opaque, *raw;
int *counts;

static APART void *allocate(size_t size) { return calloc(1, size); }

static APART void in_array(void) { pool[1].n = 1; }
static APART void in_grid(void) { board.grid[1][2] = 1; }
static APART void in_union(void) { cell.real = 1; }
static APART void in_heap_array(void) { workers[2].n = 1; }
static APART void in_flexible_array(void) { packet->data[5] = 1; }
static APART void in_plain_array(void) { counts[3] = 1; }
static APART void in_untyped_block(void) { ((long *)raw)[1] = 1; }
static APART void in_frame(struct job *job) { job->state = 1; }

static APART void by_use(void) {
    struct queue *queue = opaque;
    queue->tail = 1;
}

static void *work(void *job) {
    in_array();
    in_grid();
    in_union();
    in_heap_array();
    in_flexible_array();
    in_plain_array();
    in_untyped_block();
    in_frame(job);
    by_use();
    return NULL;
}

int main(void) {
    struct job jobs[2];
    workers = allocate(4 * sizeof *workers);
    packet = malloc(sizeof *packet + 12 * sizeof(short));
    counts = calloc(8, sizeof(int));
    opaque = malloc(16);
    raw = malloc(16);
    pthread_t thread;
    pthread_create(&thread, NULL, work, &jobs[1]);
    work(&jobs[1]);
    return pthread_join(thread, NULL);
}
