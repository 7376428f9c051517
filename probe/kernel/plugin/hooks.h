// The callbacks of the kernel's functions that have a role.
#pragma once

#include "kernel/plugin/api.h"
#include "kernel/plugin/sites.h"

void hooks_instrument(struct qemu_plugin_insn *instruction, const struct hook *hook,
                      bool starts_block);
