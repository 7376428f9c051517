// A libFuzzer harness. Its two threads race only on an input that begins with "RACE".
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

int table, *current;

static void *use(void *unused) {
    if (current) ++*current;
    return unused;
}

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    current = &table;
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    pthread_t thread;
    pthread_create(&thread, NULL, use, NULL);
    if (size >= 4 && memcmp(data, "RACE", 4) == 0) current = NULL;
    pthread_join(thread, NULL);
    return 0;
}
