// The access that crashes is in no trace until two earlier pairs have been reordered.
// expect: crash
#include <pthread.h>

int resizing, helping;
static int rows[4];
int *table = rows;
int sum;

__attribute__((noinline)) void set_resizing(int value) { resizing = value; } // RACE
__attribute__((noinline)) int is_resizing(void) { return resizing; } // RACE
__attribute__((noinline)) void offer_help(void) { helping = 1; } // RACE
__attribute__((noinline)) int is_helped(void) { return helping; } // RACE
__attribute__((noinline)) void set_table(int *value) { table = value; } // RACE
__attribute__((noinline)) void read_first_row(void) { sum += table[0]; } // RACE

static void *resizer(void *unused) {
    set_resizing(1);
    if (is_helped()) {
        set_table(NULL);
        set_table(rows);
    }
    set_resizing(0);
    return unused;
}

static void *helper(void *unused) {
    if (is_resizing()) {
        offer_help();
        read_first_row();
    }
    return unused;
}

int main(void) {
    pthread_t a, b;
    pthread_create(&a, NULL, resizer, NULL);
    pthread_create(&b, NULL, helper, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    return 0;
}
