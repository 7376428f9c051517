#include "hooks/libc/format_strings.h"

#include "base/real.h"
#include "sched/access.h"
#include "state/modules.h"

#include <string.h>
#include <wchar.h>

enum { MOST_NUMBERED = 32, NO_NUMBER = -1 };

// One conversion. `place`, and those of a width or precision from an argument, count from 1 if the
// format numbers them; else they are 0.
struct conversion {
    char letter;
    int size;       // of an integer, in bytes
    bool is_long;   // a wide character, or a double for scanf
    bool is_longer; // a long double
    bool is_skipped, allocates;
    long width, precision;
    long place, width_place, precision_place;
};

static bool is_one_of(char letter, const char *letters) {
    return letter && REAL(strchr)(letters, letter);
}

static long read_number(const char **at) {
    long number = NO_NUMBER;
    for (; **at >= '0' && **at <= '9'; ++*at)
        number = MIN(MAX(number, 0) * 10 + (**at - '0'), INT32_MAX);
    return number;
}

static long read_place(const char **at) {
    const char *start = *at;
    long number = read_number(at);
    if (number > 0 && **at == '$') return ++*at, number;
    *at = start;
    return 0;
}

static void read_length(const char **at, struct conversion *conversion) {
    conversion->size = sizeof(int);
    for (; is_one_of(**at, "hlLqjzZt"); ++*at) {
        conversion->is_longer |= **at == 'L' || **at == 'q' || (**at == 'l' && conversion->is_long);
        conversion->is_long |= **at == 'l';
        conversion->size = **at == 'h' ? conversion->size / 2 : (int)sizeof(long);
    }
    conversion->letter = **at;
    *at += **at != 0;
}

// Returns false at the end of the format.
static bool find_conversion(const char **at) {
    for (; (*at = REAL(strchr)(*at, '%')); *at += 2)
        if ((*at)[1] != '%') return ++*at, true;
    return false;
}

static bool read_printed(const char **at, struct conversion *conversion) {
    if (!find_conversion(at)) return false;
    *conversion = (struct conversion){.place = read_place(at),
                                      .precision = NO_NUMBER,
                                      .width_place = NO_NUMBER,
                                      .precision_place = NO_NUMBER};
    while (is_one_of(**at, "#0- +'I")) ++*at;
    if (**at == '*') ++*at, conversion->width_place = read_place(at);
    read_number(at);
    bool has_precision = **at == '.';
    *at += has_precision;
    if (has_precision && **at == '*') {
        ++*at;
        conversion->precision_place = read_place(at);
    } else if (has_precision) {
        long precision = read_number(at);
        conversion->precision = MAX(precision, 0);
    }
    read_length(at, conversion);
    return is_one_of(conversion->letter, "diouxXbBeEfFgGaAcCsSpnm");
}

static bool is_floating(const struct conversion *conversion) {
    return is_one_of(conversion->letter, "eEfFgGaA");
}

static void access_printed(const struct conversion *conversion, long precision, uintptr_t value,
                           uintptr_t pc) {
    size_t limit = precision < 0 ? SIZE_MAX : (size_t)precision;
    bool is_wide = conversion->letter == 'S' || (conversion->letter == 's' && conversion->is_long);
    if (!value) return;
    if (conversion->letter == 'n') {
        access_range((void *)value, conversion->size, STEP_WRITE, pc);
    } else if (is_wide) {
        // A precision counts bytes of output, so how far it reads is then not known.
        size_t length = precision < 0 ? REAL(wcslen)((const wchar_t *)value) + 1 : MIN(limit, 1);
        access_range((void *)value, length * sizeof(wchar_t), STEP_READ, pc);
    } else if (conversion->letter == 's') {
        size_t length = REAL(strnlen)((const char *)value, limit);
        access_range((void *)value, MIN(length + 1, limit), STEP_READ, pc);
    }
}

enum argument_class { ARGUMENT_UNKNOWN, ARGUMENT_WORD, ARGUMENT_DOUBLE, ARGUMENT_LONG_DOUBLE };

static enum argument_class class_of(const struct conversion *conversion) {
    if (!is_floating(conversion)) return ARGUMENT_WORD;
    return conversion->is_longer ? ARGUMENT_LONG_DOUBLE : ARGUMENT_DOUBLE;
}

// NOLINTBEGIN(bugprone-branch-clone,clang-analyzer-valist.Uninitialized): the types differ.
static uintptr_t next_argument(va_list *values, enum argument_class class) {
    if (class == ARGUMENT_DOUBLE) return va_arg(*values, double), 0;
    if (class == ARGUMENT_LONG_DOUBLE) return va_arg(*values, long double), 0;
    return va_arg(*values, uintptr_t);
}
// NOLINTEND(bugprone-branch-clone,clang-analyzer-valist.Uninitialized)

static bool is_listed(long place) { return place > 0 && place <= MOST_NUMBERED; }

// With places such as %2$s, the whole format must be read before the first argument can be.
static void access_numbered(const char *format, va_list *values, uintptr_t pc) {
    enum argument_class classes[MOST_NUMBERED + 1] = {ARGUMENT_UNKNOWN};
    uintptr_t arguments[MOST_NUMBERED + 1];
    struct conversion each;
    for (const char *at = format; read_printed(&at, &each);) {
        if (is_listed(each.place)) classes[each.place] = class_of(&each);
        if (is_listed(each.width_place)) classes[each.width_place] = ARGUMENT_WORD;
        if (is_listed(each.precision_place)) classes[each.precision_place] = ARGUMENT_WORD;
    }
    long known = 0;
    for (; known < MOST_NUMBERED && classes[known + 1]; known++)
        arguments[known + 1] = next_argument(values, classes[known + 1]);
    for (const char *at = format; read_printed(&at, &each);) {
        if (each.place < 1 || each.place > known || each.precision_place > known) continue;
        bool is_given = each.precision_place > 0;
        access_printed(&each, is_given ? (int)arguments[each.precision_place] : each.precision,
                       arguments[each.place], pc);
    }
}

// Nearly every format is a constant, which needs no step.
static void access_format(const char *format, uintptr_t pc) {
    if (!is_permanent((uintptr_t)format))
        access_range(format, REAL(strlen)(format) + 1, STEP_READ, pc);
}

void format_access_printed(const char *format, va_list given, uintptr_t pc) {
    if (!is_in_program() || !format) return;
    access_format(format, pc);
    va_list values;
    va_copy(values, given);
    struct conversion each;
    for (const char *at = format; read_printed(&at, &each);) {
        if (each.letter == 'm') continue;
        if (each.place) {
            access_numbered(format, &values, pc);
            break;
        }
        if (each.width_place == 0) next_argument(&values, ARGUMENT_WORD);
        if (each.precision_place == 0) each.precision = (int)next_argument(&values, ARGUMENT_WORD);
        access_printed(&each, each.precision, next_argument(&values, class_of(&each)), pc);
    }
    va_end(values);
}

static bool read_scanned(const char **at, struct conversion *conversion) {
    if (!find_conversion(at) || read_place(at)) return false;
    *conversion = (struct conversion){0};
    for (; is_one_of(**at, "*'I"); ++*at) conversion->is_skipped |= **at == '*';
    conversion->width = read_number(at);
    conversion->allocates = **at == 'm';
    *at += conversion->allocates;
    read_length(at, conversion);
    if (conversion->letter == '[') {
        *at += **at == '^';
        *at = **at ? REAL(strchr)(*at + 1, ']') : NULL;
        return *at;
    }
    // In old programs, %as allocates.
    bool is_ambiguous = conversion->letter == 'a' && is_one_of(**at, "sS[");
    return !is_ambiguous && is_one_of(conversion->letter, "diouxXbeEfFgGaAcCsSpn");
}

static size_t size_scanned(const struct conversion *conversion, const void *target) {
    if (conversion->allocates || conversion->letter == 'p') return sizeof(void *);
    if (is_floating(conversion))
        return conversion->is_longer ? sizeof(long double)
               : conversion->is_long ? sizeof(double)
                                     : sizeof(float);
    if (!is_one_of(conversion->letter, "cCsS[")) return conversion->size;
    bool is_wide = conversion->is_long || is_one_of(conversion->letter, "CS");
    size_t unit = is_wide ? sizeof(wchar_t) : 1;
    if (is_one_of(conversion->letter, "cC")) return unit * MAX(conversion->width, 1);
    return unit * ((is_wide ? REAL(wcslen)(target) : REAL(strlen)(target)) + 1);
}

void format_access_scanned(const char *format, va_list given, int assigned, uintptr_t pc) {
    if (!is_in_program() || !format) return;
    access_format(format, pc);
    va_list values;
    va_copy(values, given);
    struct conversion each;
    for (const char *at = format; assigned > 0 && read_scanned(&at, &each);) {
        if (each.is_skipped) continue;
        const void *target = (const void *)next_argument(&values, ARGUMENT_WORD);
        assigned -= each.letter != 'n';
        access_range(target, size_scanned(&each, target), STEP_WRITE, pc);
    }
    va_end(values);
}
