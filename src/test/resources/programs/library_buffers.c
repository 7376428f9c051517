// Each call has a buffer of its own, whose byte 4 another thread rewrites. A call races with that
// thread only if it touches that byte.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { BUFFERS = 32 };

static _Alignas(8) char buffers[BUFFERS][16];
static char out[64];
static volatile size_t four = 4, five = 5;

static void *rewrite(void *unused) {
    for (int i = 0; i < BUFFERS; i++) *(volatile char *)&buffers[i][4] = 'e';
    return unused;
}

int main(void) {
    pthread_t rival;
    int ends[2], number;
    long sum = 0;
    FILE *file = tmpfile();
    fputs("0123456789012345678901234567890123456789", file);
    rewind(file);
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    sum += write(ends[0], "0123456789", 10);
    for (int i = 0; i < BUFFERS; i++) strcpy(buffers[i], "abcdefg");
    pthread_create(&rival, NULL, rewrite, NULL);

    sum += snprintf(out, sizeof out, "%d %s", 1, buffers[0]); // RACE
    sum += snprintf(out, sizeof out, "%.4s %p", buffers[1], buffers[1]);
    sum += snprintf(out, sizeof out, "%f %Lf %%s %*.*s", 1.0, 2.0L, 9, 5, buffers[2]); // RACE
    sum += snprintf(out, sizeof out, "%f %Lf %%s %*.*s", 1.0, 2.0L, 9, 4, buffers[3]);
    sum += snprintf(out, sizeof out, "%2$s %1$f", 1.0, buffers[4]); // RACE
    sum += snprintf(out, sizeof out, "%2$.*1$s", 4, buffers[5]);
    sum += snprintf(buffers[6], 16, "%zu", 1000 * four); // RACE
    sum += snprintf(buffers[7], 16, "%zu", 100 * four);
    sum += sscanf("7 word", "%d %s", &number, buffers[8]); // RACE
    sum += sscanf("7 word", "%*d %3[^x]", buffers[9]);
    sum += sscanf("7", "%ld", (long *)buffers[10]); // RACE
    sum += sscanf("7 x", "%d %ld", (int *)buffers[11], (long *)buffers[11]);
    sum += fread(buffers[12], 1, five, file); // RACE
    sum += fread(buffers[13], 1, four, file);
    sum += pread(fileno(file), buffers[14], five, 0); // RACE
    sum += pread(fileno(file), buffers[15], five, 36);
    sum += recv(ends[1], buffers[16], five, 0); // RACE
    sum += recv(ends[1], buffers[17], four, 0);
    sum += !fgets(buffers[18], five, file); // RACE
    sum += !fgets(buffers[19], four, file);
    sum += strftime(buffers[20], 16, "%Y.", &(struct tm){0}); // RACE
    sum += strftime(buffers[21], 16, "%d", &(struct tm){0});

    pthread_join(rival, NULL);
    return sum < 0;
}
