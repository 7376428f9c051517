// The calls with which a program asks the sanitizer to name addresses and to print for it.
#include "hooks/tsan/symbols.h"
#include "sched/turn.h"
#include "state/heap.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

enum { MOST_FRAMES_PRINTED = 256 };

// Where the next byte goes, and the last byte of the buffer, which is kept for a NUL.
struct text {
    char *at, *last;
};

static long report_file = STDERR_FILENO; // negative while report_path has yet to be opened
static char report_path[PATH_MAX];

static void leave(struct thread **thread) {
    if (*thread) probe_leave(*thread);
}

// Until the end of the block, so that the work counts no step.
#define INSIDE_PROBE __attribute__((cleanup(leave), unused)) struct thread *inside = probe_enter()

__attribute__((format(printf, 2, 3))) static void add(struct text *text, const char *format, ...) {
    va_list values;
    va_start(values, format);
    int length = vsnprintf(text->at, text->last - text->at + 1, format, values);
    va_end(values);
    text->at += MIN(MAX(length, 0), text->last - text->at);
}

static void add_field(struct text *text, char field, uintptr_t address, int number,
                      const struct symbol *symbol) {
    const char *slash = strrchr(symbol->module, '/'), *file = slash ? slash + 1 : symbol->module;
    switch (field) {
    case '%':
        return add(text, "%%");
    case 'n':
        return add(text, "%d", number);
    case 'p':
        return add(text, "0x%zx", address);
    case 'm':
        return add(text, "%s", symbol->module);
    case 'o':
        return add(text, "0x%zx", symbol->module_offset);
    case 'f':
    case 'g':
        return add(text, "%s", *symbol->name ? symbol->name : "<null>");
    case 'q':
        return add(text, "0x%zx", *symbol->name ? address - symbol->start : 0);
    case 'F':
        return add(text, "%s%s", *symbol->name ? "in " : "", symbol->name);
    case 'L':
        return add(text, "(%s+0x%zx)", symbol->module, symbol->module_offset);
    case 'M':
        return add(text, "(%s+0x%zx)", file, symbol->module_offset);
    // As ThreadSanitizer gives them for code with no debug information.
    case 's':
    case 'S':
        return add(text, "<null>");
    case 'l':
    case 'c':
        return add(text, "0");
    default:
        return;
    }
}

// The result is a list of strings that ends with an empty one.
static void describe(uintptr_t address, int number, const char *format, char *buffer, size_t size) {
    INSIDE_PROBE;
    fill_bytes(buffer, 0, MIN(size, 2));
    if (size < 2) return;
    struct symbol symbol;
    symbols_look_up(address, &symbol);
    struct text text = {buffer, buffer + size - 2};
    if (!strcmp(format, "DEFAULT")) format = "    #%n %p %F %L";
    for (; *format; format++) {
        if (*format == '%' && format[1]) {
            add_field(&text, *++format, address, number, &symbol);
        } else {
            add(&text, "%c", *format);
        }
    }
    text.at[1] = 0;
}

// It is given a return address.
EXPORT void __sanitizer_symbolize_pc(uintptr_t pc, const char *format, char *buffer, size_t size) {
    describe(pc - 1, 0, format, buffer, size);
}

EXPORT void __sanitizer_symbolize_global(uintptr_t address, const char *format, char *buffer,
                                         size_t size) {
    describe(address, 0, format, buffer, size);
}

EXPORT int __sanitizer_get_module_and_offset_for_pc(uintptr_t pc, char *module, size_t size,
                                                    uintptr_t *offset) {
    INSIDE_PROBE;
    struct symbol symbol;
    if (!symbols_look_up(pc, &symbol)) return false;
    if (module) snprintf(module, size, "%s", symbol.module);
    if (offset) *offset = symbol.module_offset;
    return true;
}

static bool is_on_own_stack(uintptr_t address) {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return false;
    void *bottom;
    size_t size;
    pthread_attr_getstack(&attributes, &bottom, &size);
    pthread_attr_destroy(&attributes);
    return address - (uintptr_t)bottom < size;
}

EXPORT const char *__tsan_locate_address(uintptr_t address, char *name, size_t name_size,
                                         uintptr_t *start, size_t *size) {
    INSIDE_PROBE;
    struct symbol symbol;
    const char *kind = "global";
    if (!symbols_look_up(address, &symbol) && is_on_own_stack(address)) kind = "stack";
    const struct block *block = heap_is_open ? heap_block_near(address) : NULL;
    if (block) {
        kind = "heap";
        symbol.start = block->start;
        symbol.size = block->size;
    }
    if (name) snprintf(name, name_size, "%s", symbol.name);
    if (start) *start = symbol.start;
    if (size) *size = symbol.size;
    return kind;
}

static void print_line(const char *line) {
    if (report_file < 0)
        report_file = SYS(SYS_open, report_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0660);
    long file = report_file < 0 ? STDERR_FILENO : report_file;
    SYS(SYS_write, file, line, strlen(line));
    SYS(SYS_write, file, "\n", 1);
}

static _Unwind_Reason_Code print_frame(struct _Unwind_Context *frame, void *count) {
    char line[2 * LONGEST_SYMBOL];
    uintptr_t pc = _Unwind_GetIP(frame);
    if (!pc || *(int *)count == MOST_FRAMES_PRINTED) return _URC_END_OF_STACK;
    describe(pc - 1, (*(int *)count)++, "    #%n %f %M", line, sizeof line);
    print_line(line);
    return _URC_NO_REASON;
}

EXPORT void __sanitizer_print_stack_trace(void) {
    INSIDE_PROBE;
    int count = 0;
    _Unwind_Backtrace(print_frame, &count);
    print_line("");
}

// UndefinedBehaviorSanitizer's library may be loaded too, and has reports of its own to make.
static void pass_on(const char *name, const void *argument) {
    void (*next)(const void *) = dlsym(RTLD_NEXT, name);
    if (next) return next(argument);
    dlerror();
}

EXPORT void __sanitizer_set_death_callback(const void *callback) {
    INSIDE_PROBE;
    pass_on(__func__, callback);
}

EXPORT void __sanitizer_set_report_fd(const void *file) {
    INSIDE_PROBE;
    report_file = (int)(intptr_t)file;
    pass_on(__func__, file);
}

EXPORT void __sanitizer_set_report_path(const char *path) {
    INSIDE_PROBE;
    report_file = !path || !strcmp(path, "stderr") ? STDERR_FILENO
                  : !strcmp(path, "stdout")        ? STDOUT_FILENO
                                                   : -1;
    *report_path = 0;
    if (report_file < 0) snprintf(report_path, sizeof report_path, "%s.%ld", path, SYS(SYS_getpid));
    pass_on(__func__, path);
}

EXPORT const char *__sanitizer_get_report_path(void) { return report_path; }

EXPORT void __sanitizer_report_error_summary(const char *summary) {
    INSIDE_PROBE;
    print_line(summary);
}

EXPORT int __sanitizer_acquire_crash_state(void) {
    static bool is_taken;
    return !__atomic_exchange_n(&is_taken, true, __ATOMIC_RELAXED);
}

// Only AddressSanitizer could find fault.
EXPORT int __sanitizer_verify_contiguous_container(void) { return true; }

// Instrumentation for coverage writes this.
EXPORT __thread uintptr_t __sancov_lowest_stack;
