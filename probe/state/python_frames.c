#include "state/python_frames.h"

#include "base/real.h"

#include <dlfcn.h>
#include <string.h>

enum { TEXT_BYTES = 64 << 20, LONGEST_NAME = 1024, CACHE_SIZE = 1 << 12, MOST_FRAMES_SEEN = 512 };

// Of Python.h: typeslots.h, and the location table's codes in cpython/code.h.
enum { SLOT_OF_MEMBERS = 72 };
enum { ONE_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14, NO_LOCATION = 15, BYTES_A_UNIT = 2 };

// Offsets in PyThreadState and _PyInterpreterFrame. Before 3.13 a _PyCFrame lies between the two.
static const struct layout {
    int minor, current, through_c_frame, code, previous;
} layouts[] = {{11, 56, 8, 32, 48}, {12, 56, 0, 0, 8}, {13, 72, -1, 0, 8}, {14, 72, -1, 0, 8}},
  *layout;

// 3.11 has no call that gives a frame's instruction.
enum { INSTRUCTION_OF_3_11 = 56, BYTECODE_OF_3_11 = 184 };

struct member {
    const char *name;
    int type;
    ssize_t offset;
    int flags;
    const char *doc;
};

const void *(*python_state_of_caller)(void);

static const void *code_type;
static ssize_t type_at, name_at, file_at, first_line_at, table_at;
static ssize_t (*length_of)(const void *text);
static uint32_t (*character_of)(const void *text, ssize_t index);
static const uint8_t *(*bytes_of)(const void *bytes);
static ssize_t (*size_of)(const void *bytes);
static int (*instruction_of)(const void *frame);

static char *texts;
static size_t text_used;

// A code object's address may be used again, so its name's is compared too.
struct cached {
    const void *code, *name;
    int instruction;
    const struct python_line *line;
};

static struct cached *cache;

static const void *field(const void *object, ssize_t offset) {
    return *(const void *const *)((const char *)object + offset);
}

static ssize_t offset_of_member(const char *name) {
    const struct member *(*slot_of)(const void *, int) = dlsym(RTLD_DEFAULT, "PyType_GetSlot");
    const struct member *member = slot_of(code_type, SLOT_OF_MEMBERS);
    while (member->name && REAL(strcmp)(member->name, name) != 0) member++;
    return member->offset;
}

void python_frames_prepare(void) {
    const unsigned long *version = dlsym(RTLD_DEFAULT, "Py_Version");
    for (size_t i = 0; version && i < sizeof layouts / sizeof *layouts; i++)
        if (*version >> 16 == (3 << 8 | (unsigned long)layouts[i].minor)) layout = &layouts[i];
    if (!layout) return;
    code_type = dlsym(RTLD_DEFAULT, "PyCode_Type");
    // The objects of a free-threaded build have a longer head.
    type_at = field(code_type, 8) == dlsym(RTLD_DEFAULT, "PyType_Type") ? 8 : 24;
    name_at = offset_of_member("co_qualname");
    file_at = offset_of_member("co_filename");
    first_line_at = offset_of_member("co_firstlineno");
    table_at = offset_of_member("co_linetable");
    length_of = dlsym(RTLD_DEFAULT, "PyUnicode_GetLength");
    character_of = dlsym(RTLD_DEFAULT, "PyUnicode_ReadChar");
    bytes_of = dlsym(RTLD_DEFAULT, "PyBytes_AsString");
    size_of = dlsym(RTLD_DEFAULT, "PyBytes_Size");
    instruction_of = dlsym(RTLD_DEFAULT, "PyUnstable_InterpreterFrame_GetLasti");
    texts = reserve(0, TEXT_BYTES);
    cache = reserve(0, CACHE_SIZE * sizeof *cache);
    python_state_of_caller = dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState");
}

static int signed_number_at(const uint8_t *at) {
    unsigned number = *at & 63;
    for (int shift = 6; *at++ & 64; shift += 6) number |= (unsigned)(*at & 63) << shift;
    return number & 1 ? -(int)(number >> 1) : (int)(number >> 1);
}

// Each entry of the table begins with a byte that has its top bit, its code and its length.
static int line_number(const void *code, int instruction) {
    const uint8_t *at = bytes_of(field(code, table_at)), *end = at + size_of(field(code, table_at));
    int line = *(const int *)((const char *)code + first_line_at);
    for (int covered = 0; at < end && covered <= instruction; at++) {
        if (!(*at & 128)) continue;
        int form = *at >> 3 & 15;
        covered += ((*at & 7) + 1) * BYTES_A_UNIT;
        if (form == NO_COLUMNS || form == LONG_FORM) {
            line += signed_number_at(at + 1);
        } else if (form >= ONE_LINE && form != NO_LOCATION) {
            line += form - ONE_LINE;
        }
    }
    return line;
}

static char *append_as_utf8(char *end, const void *text) {
    for (ssize_t i = 0; i < MIN(length_of(text), LONGEST_NAME); i++) {
        uint32_t character = character_of(text, i);
        int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
        *end++ = (char)((more ? 0xFF80U >> more : 0) | character >> 6 * more);
        while (more-- > 0) *end++ = (char)(0x80 | (character >> 6 * more & 63));
    }
    return end;
}

// Null once there is no more room.
static const struct python_line *line_at(const void *code, int instruction) {
    struct cached *entry = &cache[scramble((uintptr_t)code + instruction) % CACHE_SIZE];
    const void *name = field(code, name_at);
    if (entry->code == code && entry->instruction == instruction && entry->name == name)
        return entry->line;
    if (text_used > TEXT_BYTES - 9 * LONGEST_NAME) return NULL;
    struct python_line *line = (struct python_line *)(texts + text_used);
    char *end = append_as_utf8(append_as_utf8(line->text, name) + 1, field(code, file_at));
    line->number = line_number(code, instruction);
    line->length = end - line->text;
    text_used = (end - texts + 8) & -8UL;
    *entry = (struct cached){code, name, instruction, line};
    return line;
}

static int instruction_in(const void *frame, const void *code) {
    if (instruction_of) return instruction_of(frame);
    return (int)((const char *)field(frame, INSTRUCTION_OF_3_11) - (const char *)code) -
           BYTECODE_OF_3_11;
}

size_t python_frames_read(const void *state, const struct python_line **lines, size_t most) {
    const void *frame = field(state, layout->current);
    if (frame && layout->through_c_frame >= 0) frame = field(frame, layout->through_c_frame);
    size_t count = 0;
    for (int seen = 0; frame && count < most && seen < MOST_FRAMES_SEEN; seen++) {
        // 3.14 keeps tags in the low bits. The frames by which C enters Python have no code.
        const void *code = (const void *)((uintptr_t)field(frame, layout->code) & -8UL);
        if (code && field(code, type_at) == code_type) {
            lines[count] = line_at(code, instruction_in(frame, code));
            count += lines[count] != NULL;
        }
        frame = field(frame, layout->previous);
    }
    return count;
}

bool python_is_line(uintptr_t address) { return address - (uintptr_t)texts < text_used; }
