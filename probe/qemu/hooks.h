// The callbacks of the kernel's functions that have a role.
#pragma once

#include "qemu/api.h"
#include "qemu/sites.h"

void hooks_instrument(struct qemu_plugin_insn *instruction, const struct hook *hook,
                      bool starts_block);
