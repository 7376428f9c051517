// Tells C++ objects by their virtual tables, which stripping leaves in place (Itanium C++ ABI).
#pragma once

#include "base/sys.h"

bool cxx_is_virtual_table(uintptr_t pointer);

// Names the state of libstdc++ that lies at the address, where no symbol need show it: a ctype
// facet's cache, or a standard stream. Null for other memory.
const char *cxx_library_state_at(uintptr_t address);
