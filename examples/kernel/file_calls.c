// A workload for --inputs: it reads the file operations of up to three threads from standard input.
//
//   file_calls          makes the calls, in the current folder
//   file_calls --list   only says what they are
//
// Each line has up to five characters: the thread, the operation, two names and a size. `1waa3` has
// thread 1 write to `a`. Thread 0 goes first and alone, to set files up. Any bytes are a valid input,
// and errors are ignored, since another thread may have come first.
#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <stdlib.h>

enum { THREADS = 4, MOST_CALLS = 64, LINE = 5, PAGE = 4096, LARGEST = 17 * PAGE };

#define TRY(call) ((void)!(call))
#define COUNT(array) (sizeof(array) / sizeof *(array))

// As the letters a to h.
static const char *const names[] = {"a", "b", "c", "d", "d/e", "d/f", "d/e/g", "."};
static const size_t sizes[] = {0, 1, 100, 2000, PAGE, PAGE + 100, 3L * PAGE, 8L * PAGE, LARGEST, 60};
static const char data[LARGEST] __attribute__((aligned(PAGE))) = "data";

struct call {
    int thread;
    const struct operation *operation;
    const char *name, *other;
    size_t size;
    off_t offset;
};

static void write_at(const struct call *call, int file) { TRY(pwrite(file, data, call->size, call->offset)); }

static void write_durably(const struct call *call, int file) {
    write_at(call, file);
    fsync(file);
}

static void read_at(const struct call *call, int file) {
    static __thread char buffer[LARGEST] __attribute__((aligned(PAGE)));
    TRY(pread(file, buffer, call->size, call->offset));
}

static void write_mapped(const struct call *call, int file) {
    // A store past the end of the file would be a signal, so the kernel makes the store.
    char *mapped = mmap(NULL, LARGEST, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mapped == MAP_FAILED) return;
    TRY(getcwd(mapped + call->offset % PAGE, PAGE));
    msync(mapped, LARGEST, MS_SYNC);
    munmap(mapped, LARGEST);
}

static void resize(const struct call *call, int file) { TRY(ftruncate(file, (off_t)call->size)); }

static void allocate(const struct call *call, int file) { fallocate(file, 0, call->offset, (off_t)call->size); }

static void punch_hole(const struct call *call, int file) {
    fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, call->offset, (off_t)call->size);
}

static void seek_hole(const struct call *call, int file) { lseek(file, call->offset, SEEK_HOLE); }

static void copy(const struct call *call, int file) {
    int target = open(call->other, O_WRONLY | O_CREAT, 0644);
    TRY(copy_file_range(file, NULL, target, NULL, call->size, 0));
    close(target);
}

static void drop_pages(const struct call *call, int file) {
    fdatasync(file);
    posix_fadvise(file, 0, (off_t)call->size, POSIX_FADV_DONTNEED);
}

static void sync_filesystem(const struct call *call, int file) { syncfs(file); }

static void examine(const struct call *call, int file) {
    fstat(file, &(struct stat){0});
    fstatfs(file, &(struct statfs){0});
}

static void change_mode(const struct call *call, int file) {
    fchmod(file, 0600 | call->size % 64);
    futimens(file, NULL);
}

static void change_owner(const struct call *call, int file) { TRY(fchown(file, call->size, 0)); }

static void set_attribute(const struct call *call, int file) { fsetxattr(file, "user.a", data, call->size, 0); }

static void read_attributes(const struct call *call, int file) {
    char buffer[PAGE];
    flistxattr(file, buffer, sizeof buffer);
    fgetxattr(file, "user.a", buffer, sizeof buffer);
}

static void remove_attribute(const struct call *call, int file) { fremovexattr(file, "user.a"); }

static void list_folder(const struct call *call, int file) {
    char buffer[PAGE];
    getdents64(file, buffer, sizeof buffer);
}

static void make_folder(const struct call *call, int file) { mkdir(call->name, 0755); }

static void remove_name(const struct call *call, int file) { remove(call->name); }

static void move(const struct call *call, int file) { rename(call->name, call->other); }

static void exchange(const struct call *call, int file) {
    renameat2(AT_FDCWD, call->name, AT_FDCWD, call->other, RENAME_EXCHANGE);
}

static void add_link(const struct call *call, int file) { TRY(link(call->name, call->other)); }

static void add_symbolic_link(const struct call *call, int file) { TRY(symlink(strrchr(call->other, '/') ? "e" : "a", call->name)); }

enum { NO_FILE = -1, WRITING = O_RDWR | O_CREAT };

// One for each letter, from a to z. Most open their file first, with these flags.
static const struct operation {
    const char *words;
    int flags;
    void (*make)(const struct call *, int file);
} operations[] = {
    {"append to", WRITING | O_APPEND, write_at},
    {"drop the pages of", O_RDONLY, drop_pages},
    {"copy", O_RDONLY, copy},
    {"make the folder", NO_FILE, make_folder},
    {"exchange", NO_FILE, exchange},
    {"write and sync", WRITING, write_durably},
    {"read the attributes of", O_RDONLY, read_attributes},
    {"punch a hole in", WRITING, punch_hole},
    {"examine", O_RDONLY, examine},
    {"write directly to", WRITING | O_DIRECT, write_at},
    {"seek a hole in", O_RDONLY, seek_hole},
    {"link", NO_FILE, add_link},
    {"write through a mapping of", WRITING, write_mapped},
    {"rename", NO_FILE, move},
    {"change the owner of", O_RDONLY, change_owner},
    {"change the mode of", O_RDONLY, change_mode},
    {"list", O_RDONLY, list_folder},
    {"read", O_RDONLY, read_at},
    {"sync the filesystem of", O_RDONLY, sync_filesystem},
    {"truncate", WRITING, resize},
    {"remove", NO_FILE, remove_name},
    {"allocate in", WRITING, allocate},
    {"write to", WRITING, write_at},
    {"set an attribute of", O_RDONLY, set_attribute},
    {"make the symbolic link", NO_FILE, add_symbolic_link},
    {"remove an attribute of", O_RDONLY, remove_attribute},
};

static struct call calls[MOST_CALLS];
static int call_count;

// Counts round from `first`, so that every byte picks something.
static size_t pick(char byte, char first, size_t count) { return (unsigned char)(byte - first) % count; }

static void read_calls(void) {
    char line[256];
    while (call_count < MOST_CALLS && fgets(line, sizeof line, stdin)) {
        char field[LINE] = "1aaa2";
        size_t length = strcspn(line, "\r\n");
        if (length < 2) continue;
        memcpy(field, line, length < LINE ? length : LINE);
        size_t other = pick(field[3], 'a', COUNT(names));
        calls[call_count++] = (struct call){(int)pick(field[0], '0', THREADS),
                                            &operations[pick(field[1], 'a', COUNT(operations))],
                                            names[pick(field[2], 'a', COUNT(names))],
                                            names[other],
                                            sizes[pick(field[4], '0', COUNT(sizes))],
                                            (off_t)other * PAGE};
    }
}

static void *make_calls(void *thread) {
    for (const struct call *call = calls; call < calls + call_count; call++) {
        if (call->thread != (long)thread) continue;
        int flags = call->operation->flags;
        int file = flags == NO_FILE ? NO_FILE : open(call->name, flags, 0644);
        if (file >= 0 || flags == NO_FILE) call->operation->make(call, file);
        if (file >= 0) close(file);
    }
    return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    return remove(path) && 0;
}

int main(int count, char **arguments) {
    read_calls();
    if (count > 1) {
        for (const struct call *call = calls; call < calls + call_count; call++)
            printf("thread %d: %s %s (other name %s, %zu bytes at %ld)\n", call->thread,
                   call->operation->words, call->name, call->other, call->size, call->offset);
        return 0;
    }
    char folder[] = "calls.XXXXXX";
    if (!mkdtemp(folder) || chdir(folder)) return 1;
    make_calls(0);
    pthread_t threads[THREADS];
    for (long i = 1; i < THREADS; i++) pthread_create(&threads[i], NULL, make_calls, (void *)i);
    for (long i = 1; i < THREADS; i++) pthread_join(threads[i], NULL);
    return chdir("..") || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
