// The main of a libFuzzer harness. It runs each file that is named, or else standard input.
//
// It is linked into the program, with no hooks, and only if that has no main of its own.
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *count, char ***arguments);

// A harness's custom mutator, which Deadheat does not call, may refer to this.
__attribute__((weak)) size_t LLVMFuzzerMutate(const uint8_t *data, size_t size, size_t most) {
    (void)data, (void)most;
    return size;
}

_Noreturn static void fail(const char *name) {
    fprintf(stderr, "cannot read %s: %s\n", name, strerror(errno));
    exit(2);
}

static void run(int file, const char *name) {
    uint8_t *buffer = NULL;
    size_t size = 0, room = 0;
    for (ssize_t count = 1; count > 0; size += count) {
        if (size == room) {
            uint8_t *larger = realloc(buffer, room = 4 * room + 4096);
            if (!larger) fail(name);
            buffer = larger;
        }
        count = read(file, buffer + size, room - size);
        if (count < 0) fail(name);
    }
    // Of the exact size, so that the heap guard sees a read past the end.
    // NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): glibc gives a block for size 0
    uint8_t *data = malloc(size);
    if (!data) fail(name);
    memcpy(data, buffer, size);
    free(buffer);
    LLVMFuzzerTestOneInput(data, size);
    free(data);
}

int main(int count, char **arguments) {
    if (LLVMFuzzerInitialize) LLVMFuzzerInitialize(&count, &arguments);
    int files = 0;
    for (int i = 1; i < count; i++) {
        // libFuzzer's options, such as -runs=1, mean nothing here.
        if (arguments[i][0] == '-') continue;
        int file = open(arguments[i], O_RDONLY | O_CLOEXEC);
        if (file < 0) fail(arguments[i]);
        run(file, arguments[i]);
        close(file);
        files++;
    }
    if (!files) run(STDIN_FILENO, "standard input");
    return 0;
}
