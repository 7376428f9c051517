// memcpy and its kin count as accesses of their caller.
//
// Where the length depends on the bytes, it is measured first. The real call comes after the step,
// because other threads may have run meanwhile.
#include "base/real.h"
#include "ipc/feedback.h"
#include "sched/access.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static void note_copy(void *to, size_t written, const void *from, size_t read, uintptr_t pc) {
    access_range(to, written, STEP_WRITE, pc);
    access_copy_source(from, read, pc);
}

// With its terminator, if that lies within the limit.
static size_t extent(const char *text, size_t limit) {
    if (!is_in_program()) return 0;
    size_t length = REAL(strnlen)(text, limit);
    return MIN(length + 1, limit);
}

// The call may stop at the first difference, so nothing beyond that byte's page need be readable.
static size_t shown_size(const char *bytes, size_t same, size_t limit, bool is_text) {
    size_t readable = same + PAGE - (uintptr_t)(bytes + same) % PAGE;
    size_t size = MIN(MIN(limit, readable), LONGEST_COMPARED);
    return is_text ? MIN(REAL(strnlen)(bytes, size) + 1, size) : size;
}

static void note_comparison(const char *a, const char *b, size_t same, size_t limit, bool is_text,
                            uintptr_t pc) {
    if (UNLIKELY(wants_comparisons) && limit && feedback_admits(pc, UINT8_MAX))
        feedback_compare(a, shown_size(a, same, limit, is_text), b,
                         shown_size(b, same, limit, is_text));
    access_range(a, MIN(same + 1, limit), STEP_READ, pc);
    access_copy_source(b, MIN(same + 1, limit), pc);
}

static void note_text_comparison(const char *a, const char *b, size_t limit, bool any_case,
                                 uintptr_t pc) {
    if (!is_in_program()) return;
    size_t same = 0;
    while (same < limit && a[same] &&
           (a[same] == b[same] ||
            (any_case && tolower((uint8_t)a[same]) == tolower((uint8_t)b[same]))))
        same++;
    note_comparison(a, b, same, limit, true, pc);
}

EXPORT int memcmp(const void *a, const void *b, size_t size) {
    uintptr_t pc = CALLER;
    if (!is_in_program()) return REAL(memcmp)(a, b, size);
    size_t same = REAL(memcmp)(a, b, size) ? 0 : size;
    while (same < size && ((const char *)a)[same] == ((const char *)b)[same]) same++;
    note_comparison(a, b, same, size, false, pc);
    return REAL(memcmp)(a, b, size);
}

ALIAS(bcmp, memcmp);

static void *move(void *to, const void *from, size_t size, uintptr_t pc) {
    note_copy(to, size, from, size, pc);
    return REAL(memmove)(to, from, size);
}

static void *fill(void *to, int byte, size_t size, uintptr_t pc) {
    access_range(to, size, STEP_WRITE, pc);
    return REAL(memset)(to, byte, size);
}

EXPORT void *memmove(void *to, const void *from, size_t size) {
    return move(to, from, size, CALLER);
}

ALIAS(memcpy, memmove);

EXPORT void *mempcpy(void *to, const void *from, size_t size) {
    return (char *)move(to, from, size, CALLER) + size;
}

EXPORT void bcopy(const void *from, void *to, size_t size) { move(to, from, size, CALLER); }

EXPORT void *memset(void *to, int byte, size_t size) { return fill(to, byte, size, CALLER); }

EXPORT void bzero(void *to, size_t size) { fill(to, 0, size, CALLER); }

EXPORT void explicit_bzero(void *to, size_t size) { fill(to, 0, size, CALLER); }

// Fortified binaries call these. A copy that is too long is left to the C library to refuse.
#define CHECKED(name, operand, action)                                                             \
    EXPORT void *name(void *to, operand from, size_t size, size_t room) {                          \
        return size > room ? REAL(name)(to, from, size, room) : action(to, from, size, CALLER);    \
    }

CHECKED(__memcpy_chk, const void *, move)
CHECKED(__memmove_chk, const void *, move)
CHECKED(__memset_chk, int, fill)

EXPORT void *__mempcpy_chk(void *to, const void *from, size_t size, size_t room) {
    if (is_in_program() && size <= room) note_copy(to, size, from, size, CALLER);
    return REAL(__mempcpy_chk)(to, from, size, room);
}

EXPORT char *__strcpy_chk(char *to, const char *from, size_t room) {
    size_t size = extent(from, SIZE_MAX);
    if (is_in_program() && size <= room) note_copy(to, size, from, size, CALLER);
    return REAL(__strcpy_chk)(to, from, room);
}

// Newer versions of clang call these in place of the above.
ALIAS(__tsan_memcpy, memmove) __THROW;
ALIAS(__tsan_memmove, memmove) __THROW;
ALIAS(__tsan_memset, memset) __THROW;

// No accesses of their caller. They call no memset or memmove, since AddressSanitizer's call them.
EXPORT void *__sanitizer_internal_memmove(void *to, const void *from, size_t size) {
    for (size_t done = 0; done < size; done++) {
        size_t at = (uintptr_t)to < (uintptr_t)from ? done : size - 1 - done;
        ((volatile char *)to)[at] = ((const char *)from)[at];
    }
    return to;
}

ALIAS(__sanitizer_internal_memcpy, __sanitizer_internal_memmove);

EXPORT void *__sanitizer_internal_memset(void *to, int byte, size_t size) {
    fill_bytes(to, (uint8_t)byte, size);
    return to;
}

static size_t extent_to_byte(const void *bytes, int byte, size_t size) {
    if (!is_in_program()) return 0;
    const char *found = REAL(memchr)(bytes, byte, size);
    return found ? (size_t)(found - (const char *)bytes) + 1 : size;
}

EXPORT void *memchr(const void *bytes, int byte, size_t size) {
    access_range(bytes, extent_to_byte(bytes, byte, size), STEP_READ, CALLER);
    return REAL(memchr)(bytes, byte, size);
}

EXPORT void *memccpy(void *to, const void *from, int byte, size_t size) {
    size_t copied = extent_to_byte(from, byte, size);
    note_copy(to, copied, from, copied, CALLER);
    return REAL(memccpy)(to, from, byte, size);
}

EXPORT size_t strlen(const char *text) {
    access_range(text, extent(text, SIZE_MAX), STEP_READ, CALLER);
    return REAL(strlen)(text);
}

EXPORT size_t strnlen(const char *text, size_t limit) {
    access_range(text, extent(text, limit), STEP_READ, CALLER);
    return REAL(strnlen)(text, limit);
}

EXPORT char *strchr(const char *text, int character) {
    if (is_in_program())
        access_range(text, strchrnul(text, character) - text + 1, STEP_READ, CALLER);
    return REAL(strchr)(text, character);
}

#define TEXT_COMPARISONS(whole, limited, any_case)                                                 \
    EXPORT int whole(const char *a, const char *b) {                                               \
        note_text_comparison(a, b, SIZE_MAX, any_case, CALLER);                                    \
        return REAL(whole)(a, b);                                                                  \
    }                                                                                              \
    EXPORT int limited(const char *a, const char *b, size_t limit) {                               \
        note_text_comparison(a, b, limit, any_case, CALLER);                                       \
        return REAL(limited)(a, b, limit);                                                         \
    }

TEXT_COMPARISONS(strcmp, strncmp, false)
TEXT_COMPARISONS(strcasecmp, strncasecmp, true)

// A search is no step. It is shown as a comparison of what it seeks with the start of its text.
static void show_search(const char *text, size_t size, const char *sought, size_t sought_size,
                        uintptr_t pc) {
    size_t shown = MIN(sought_size, LONGEST_COMPARED);
    if (is_in_program() && feedback_admits(pc, UINT8_MAX))
        feedback_compare(text, MIN(size, shown), sought, shown);
}

#define TEXT_SEARCH(name)                                                                          \
    EXPORT char *name(const char *text, const char *sought) {                                      \
        char *found = REAL(name)(text, sought);                                                    \
        if (UNLIKELY(wants_comparisons) && !found)                                                 \
            show_search(text, REAL(strnlen)(text, LONGEST_COMPARED), sought, REAL(strlen)(sought), \
                        CALLER);                                                                   \
        return found;                                                                              \
    }

TEXT_SEARCH(strstr)
TEXT_SEARCH(strcasestr)

EXPORT void *memmem(const void *bytes, size_t size, const void *sought, size_t sought_size) {
    void *found = REAL(memmem)(bytes, size, sought, sought_size);
    if (UNLIKELY(wants_comparisons) && !found)
        show_search(bytes, size, sought, sought_size, CALLER);
    return found;
}

#define TEXT_COPIES(whole, limited)                                                                \
    EXPORT char *whole(char *to, const char *from) {                                               \
        size_t size = extent(from, SIZE_MAX);                                                      \
        note_copy(to, size, from, size, CALLER);                                                   \
        return REAL(whole)(to, from);                                                              \
    }                                                                                              \
    EXPORT char *limited(char *to, const char *from, size_t limit) {                               \
        note_copy(to, limit, from, extent(from, limit), CALLER);                                   \
        return REAL(limited)(to, from, limit);                                                     \
    }

TEXT_COPIES(strcpy, strncpy)
TEXT_COPIES(stpcpy, stpncpy)

static char *append(char *to, const char *from, size_t limit, uintptr_t pc) {
    if (is_in_program())
        note_copy(to + REAL(strlen)(to), REAL(strnlen)(from, limit) + 1, from, extent(from, limit),
                  pc);
    return REAL(strncat)(to, from, limit);
}

EXPORT char *strcat(char *to, const char *from) { return append(to, from, PTRDIFF_MAX, CALLER); }

EXPORT char *strncat(char *to, const char *from, size_t limit) {
    return append(to, from, limit, CALLER);
}

EXPORT char *strdup(const char *text) {
    access_range(text, extent(text, SIZE_MAX), STEP_READ, CALLER);
    return REAL(strdup)(text);
}

EXPORT char *strndup(const char *text, size_t limit) {
    access_range(text, extent(text, limit), STEP_READ, CALLER);
    return REAL(strndup)(text, limit);
}
