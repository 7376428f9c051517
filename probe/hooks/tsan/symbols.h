// Names an address for the program itself. Reports are symbolised by Deadheat, with more detail.
#pragma once

#include "base/sys.h"

#include <limits.h>

enum { LONGEST_SYMBOL = 1024 };

struct symbol {
    char module[PATH_MAX];
    uintptr_t module_offset;
    char name[LONGEST_SYMBOL]; // empty if the module's symbol tables have none
    uintptr_t start;
    size_t size;
};

// False if the address is in no module. Call it inside the probe, or it counts steps.
bool symbols_look_up(uintptr_t address, struct symbol *found);
