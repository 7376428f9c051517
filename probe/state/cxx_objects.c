#include "state/cxx_objects.h"

#include "state/heap.h"
#include "state/memory.h"
#include "state/modules.h"

#include <link.h>
#include <string.h>

// Offsets in std::ctype<char> and std::basic_ios. Inline code uses them, so they are ABI.
enum { CTYPE_CACHE_START = 56, CTYPE_CACHE_END = 570, IOS_BUFFER = 232, IOS_SIZE = 264 };

enum { WORD = sizeof(uintptr_t), MOST_BASES = 4, LARGEST_OBJECT = 1 << 30 };

// An object points at the first function.
struct virtual_table {
    intptr_t offset_to_top;
    uintptr_t type, first_function;
};

// Only a class with a single base has the last field.
struct type_info {
    uintptr_t table, name, base;
};

struct extent {
    uintptr_t low, high;
    bool is_constant, is_code;
};

// The readable segment that holds the address; empty if there is none.
static struct extent segment_at(uintptr_t address) {
    struct extent found = {0};
    const struct module *module = module_at(address);
    if (!module || !memory_is_mapped(module->low)) return found;
    const ElfW(Ehdr) *file = (const ElfW(Ehdr) *)module->low;
    if (file->e_ident[EI_MAG0] != ELFMAG0 || file->e_ident[EI_MAG1] != ELFMAG1) return found;
    const ElfW(Phdr) *segments = (const ElfW(Phdr) *)(module->low + file->e_phoff);
    // A tool such as patchelf may have moved the table out of the first page.
    if (file->e_phoff + file->e_phnum * sizeof *segments > 4096) return found;
    for (int i = 0; i < file->e_phnum; i++) {
        uintptr_t low = module->base + segments[i].p_vaddr;
        if (address - low >= segments[i].p_memsz) continue;
        if (segments[i].p_type == PT_GNU_RELRO) found.is_constant = true;
        if (segments[i].p_type != PT_LOAD || !(segments[i].p_flags & PF_R)) continue;
        found.low = low;
        found.high = low + segments[i].p_memsz;
        found.is_code = segments[i].p_flags & PF_X;
        found.is_constant |= !(segments[i].p_flags & PF_W);
    }
    return found;
}

static const void *constant_at(uintptr_t address, size_t size) {
    struct extent segment = segment_at(address);
    return segment.is_constant && address + size <= segment.high ? (const void *)address : NULL;
}

static const struct virtual_table *table_at(uintptr_t pointer) {
    if (pointer % WORD) return NULL;
    const struct virtual_table *table =
        constant_at(pointer - offsetof(struct virtual_table, first_function), sizeof *table);
    if (!table || table->offset_to_top > 0 || table->offset_to_top < -LARGEST_OBJECT) return NULL;
    // Under -fno-rtti there is no type.
    if (!table->type) return segment_at(table->first_function).is_code ? table : NULL;
    return constant_at(table->type, WORD) ? table : NULL;
}

bool cxx_is_virtual_table(uintptr_t pointer) { return table_at(pointer); }

// Whether the mangled name of the class, or of a base, begins so.
static bool is_of_class(const struct virtual_table *table, const char *name) {
    size_t length = strlen(name);
    const struct type_info *type = table ? constant_at(table->type, sizeof *type) : NULL;
    for (int depth = 0; type && depth < MOST_BASES; depth++) {
        const char *own = constant_at(type->name, length);
        if (own && strncmp(own, name, length) == 0) return true;
        type = constant_at(type->base, sizeof *type);
    }
    return false;
}

static uintptr_t word_at(uintptr_t address) { return *(const uintptr_t *)address; }

// A stream of the program's own may borrow a standard one's buffer, but lies in another module
// than the library, unless that is linked statically.
static bool is_standard_stream(uintptr_t ios, struct extent memory) {
    if (ios + IOS_SIZE > memory.high || module_at(ios) != module_at(word_at(ios))) return false;
    uintptr_t buffer = word_at(ios + IOS_BUFFER);
    return buffer % WORD == 0 && buffer + WORD <= segment_at(buffer).high &&
           is_of_class(table_at(word_at(buffer)), "N9__gnu_cxx18stdio_sync_filebufI");
}

static struct extent memory_around(uintptr_t address) {
    const struct block *block = heap_block_near(address);
    if (!block) return segment_at(address);
    return (struct extent){.low = block->start, .high = block->start + block->size};
}

const char *cxx_library_state_at(uintptr_t address) {
    struct extent memory = memory_around(address);
    for (uintptr_t start = address - address % WORD;
         start >= memory.low && start + WORD <= memory.high && address - start < CTYPE_CACHE_END;
         start -= WORD) {
        const struct virtual_table *table = table_at(word_at(start));
        if (!table) continue;
        if (address - start >= CTYPE_CACHE_START && is_of_class(table, "St5ctypeIcE"))
            return "std::ctype";
        // basic_ios is a virtual base, which never lies at the top.
        bool may_be_ios = table->offset_to_top && address - start < IOS_SIZE;
        if (may_be_ios && is_standard_stream(start, memory)) return "std::ios";
    }
    return NULL;
}
