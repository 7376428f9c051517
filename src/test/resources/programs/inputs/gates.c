// Prints how many of its gates the input passes. Each gate compares in another way.
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define GATE __attribute__((noinline)) int

char data[256];
volatile int chosen;

GATE bytes(FILE *file) { return fgetc(file) == 'M' && fgetc(file) == 0xF7; }

GATE little_word(const char *at) { return *(const uint32_t *)at == 0xDEC0DE42; }

GATE big_word(const char *at) {
    return __builtin_bswap64(*(const volatile uint64_t *)at) == 0x1122334455667788;
}

GATE block(const char *at) { return memcmp(at, "a long magic value", 18) == 0; }

GATE short_block(const char *at) { return memcmp(at, "TWELVE-BYTES", 12) == 0; }

GATE loop(const char *at) {
    for (const char *volatile wanted = "mississippi"; *wanted; wanted++)
        if (*at++ != *wanted) return 0;
    return 1;
}

GATE table(const char *at) {
    switch (*(const int *)at) {
    case 1000: return chosen = 0;
    case 1001: return (chosen += 2) < 0;
    case 1002: return (chosen ^= 5) < 0;
    case 1003: return 1;
    case 1004: return (chosen |= 8) < 0;
    case 1005: return (chosen &= 3) < 0;
    case 1007: return (chosen *= 7) < 0;
    case 1009: return (chosen /= 9) < 0;
    default: return 0;
    }
}

GATE text(const char *at) { return strcmp(at, "open sesame") == 0; }

static int passed(FILE *file) {
    if (!bytes(file)) return 0;
    if (fread(data, 1, sizeof data - 1, file) == 0 || !little_word(data)) return 1;
    if (!big_word(data + 8)) return 2;
    if (!block(data + 16)) return 3;
    if (!short_block(data + 36)) return 4;
    if (!loop(data + 48)) return 5;
    if (!table(data + 60)) return 6;
    return text(data + 64) ? 8 : 7;
}

int main(int count, char **arguments) {
    printf("%d", passed(count > 1 ? fopen(arguments[1], "rb") : stdin));
}
