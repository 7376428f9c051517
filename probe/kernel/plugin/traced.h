// The callbacks of traced code.
#pragma once

#include "kernel/plugin/api.h"
#include "kernel/plugin/sites.h"

void traced_instrument(struct cpu *cpu, struct qemu_plugin_insn *instruction,
                       const struct function *function, bool starts_block);
