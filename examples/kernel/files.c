// A workload for filesystems: threads that make the usual calls on the same files and folders.
//
//   files [FOLDER [THREADS]]
//
// Every thread makes every kind of call, each starting elsewhere in the list. A call may fail
// because another thread came first, or because the filesystem lacks it, so errors are ignored.
// It prints nothing and removes what it made, so that one run is like the next.
#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { PAGE = 4096, MOST_THREADS = 8 };

#define TRY(call) ((void)!(call))

static const char data[3 * PAGE] = "data";
static pthread_barrier_t start;
static int thread_count = 2;

struct worker {
    pthread_t thread;
    int number;
    char own[16];
};

static void write_to(const char *name, int flags, size_t size, off_t offset) {
    int file = open(name, O_WRONLY | O_CREAT | flags, 0644);
    TRY(pwrite(file, data, size, offset));
    close(file);
}

static void overwrite(const struct worker *self) {
    write_to("shared", 0, PAGE + 100, (off_t)self->number * PAGE);
}

static void append(const struct worker *self) {
    write_to("log", O_APPEND, 100 + self->number, 0);
}

static void read_back(const struct worker *self) {
    char buffer[PAGE];
    struct stat status;
    int file = open("shared", O_RDONLY);
    TRY(pread(file, buffer, sizeof buffer, self->number));
    fstat(file, &status);
    lseek(file, 0, SEEK_HOLE);
    close(file);
}

static void resize(const struct worker *self) {
    int file = open("shared", O_WRONLY);
    TRY(ftruncate(file, PAGE / 2 + self->number));
    fallocate(file, 0, PAGE, 2L * PAGE);
    fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, PAGE);
    close(file);
}

static void write_durably(const struct worker *self) {
    int file = open(self->own, O_WRONLY | O_CREAT, 0644);
    TRY(write(file, data, sizeof data));
    fsync(file);
    close(file);
}

// Nothing shortens this file, so the store cannot fault.
static void write_mapped(const struct worker *self) {
    int file = open("mapped", O_RDWR);
    char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (page != MAP_FAILED) {
        page[self->number] = 1;
        msync(page, PAGE, MS_SYNC);
        munmap(page, PAGE);
    }
    close(file);
}

static void change_names(const struct worker *self) {
    write_to(self->own, 0, 10, 0);
    TRY(link(self->own, "folder/link"));
    rename(self->own, "folder/moved");
    TRY(symlink("moved", "folder/symlink"));
    unlink("folder/link");
    unlink("folder/symlink");
}

static void change_folders(const struct worker *self) {
    mkdir("folder/inner", 0700 + self->number);
    DIR *folder = opendir("folder");
    if (folder) {
        while (readdir(folder)) continue;
        closedir(folder);
    }
    rmdir("folder/inner");
}

static void change_attributes(const struct worker *self) {
    char value[64];
    setxattr("shared", "user.owner", self->own, sizeof self->own, 0);
    getxattr("shared", "user.owner", value, sizeof value);
    chmod("shared", 0640 + self->number);
    utimensat(AT_FDCWD, "shared", NULL, 0);
    removexattr("shared", "user.owner");
}

static void flush(const struct worker *self) {
    struct statfs space;
    int folder = open(".", O_RDONLY);
    fstatfs(folder, &space);
    if (self->number == 0) syncfs(folder);
    close(folder);
}

static void (*const steps[])(const struct worker *) = {
    overwrite, write_durably, change_names, read_back,      change_attributes,
    append,    resize,        write_mapped, change_folders, flush,
};

static void *work(void *argument) {
    const struct worker *self = argument;
    int count = sizeof steps / sizeof *steps;
    pthread_barrier_wait(&start);
    for (int i = 0; i < count; i++) steps[(i + self->number * count / thread_count) % count](self);
    return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

int main(int argc, char **argv) {
    if (argc > 2) thread_count = atoi(argv[2]);
    if (argc > 3 || thread_count < 1 || thread_count > MOST_THREADS) {
        fprintf(stderr, "usage: %s [FOLDER [THREADS]], with 1 to %d threads\n", argv[0],
                MOST_THREADS);
        return 2;
    }
    const char *place = argc > 1 ? argv[1] : ".";
    char root[] = "files-XXXXXX";
    if (chdir(place) != 0 || !mkdtemp(root) || chdir(root) != 0) {
        perror(place);
        return 1;
    }
    mkdir("folder", 0755);
    write_to("shared", 0, sizeof data, 0);
    write_to("mapped", 0, PAGE, 0);

    struct worker workers[MOST_THREADS] = {0};
    pthread_barrier_init(&start, NULL, thread_count);
    for (int i = 0; i < thread_count; i++) {
        workers[i].number = i;
        snprintf(workers[i].own, sizeof workers[i].own, "own%d", i);
        pthread_create(&workers[i].thread, NULL, work, &workers[i]);
    }
    for (int i = 0; i < thread_count; i++) pthread_join(workers[i].thread, NULL);

    if (chdir("..") != 0 || nftw(root, remove_entry, 4, FTW_DEPTH | FTW_PHYS) != 0) {
        perror(root);
        return 1;
    }
    return 0;
}
