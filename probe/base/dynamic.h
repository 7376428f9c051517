// What the loaded modules' dynamic sections say. None of this needs the channel.
#pragma once

#include "base/sys.h"

#include <link.h>

bool dynamic_needs_probe(const struct dl_phdr_info *module);

// Whether these bytes occur among the names of the module's dynamic symbols.
bool dynamic_has_text(const struct dl_phdr_info *module, const char *text, size_t length);

// Whether some module has hooks, or imports a function that creates threads.
bool dynamic_shows_threads(void);

// Whether any has a runtime that cannot be put under control.
bool dynamic_shows_other_runtime(void);

// A `ret` in the module of this address that no unwind table covers; 0 if there is none.
uintptr_t return_instruction_near(uintptr_t pc);
