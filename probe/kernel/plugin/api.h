// The part of QEMU's plugin interface that is the same from 7.2 to 10. Debian 12 ships no header.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct qemu_plugin_tb;
struct qemu_plugin_insn;

enum { QEMU_CALLBACK_NO_REGISTERS = 0, QEMU_READS_AND_WRITES = 3 };

typedef void qemu_cpu_callback(uint64_t plugin, unsigned cpu);
typedef void qemu_code_callback(unsigned cpu, void *data);
typedef void qemu_memory_callback(unsigned cpu, uint32_t access, uint64_t address, void *data);

void qemu_plugin_register_vcpu_idle_cb(uint64_t plugin, qemu_cpu_callback *);
void qemu_plugin_register_vcpu_resume_cb(uint64_t plugin, qemu_cpu_callback *);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin,
                                           void (*)(uint64_t, struct qemu_plugin_tb *));
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_plugin_insn *, qemu_code_callback *,
                                            int flags, void *data);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_plugin_insn *, qemu_memory_callback *, int flags,
                                      int accesses, void *data);

size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *, size_t index);
size_t qemu_plugin_insn_size(const struct qemu_plugin_insn *);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_plugin_insn *);
void *qemu_plugin_insn_haddr(const struct qemu_plugin_insn *);

// No part of that interface, but a QEMU that is built with modules, as Debian's is, exports them.
// The second leaves the instruction undone, as a fault does, and so lets interrupts in before it.
void *qemu_get_cpu(int index) __attribute__((weak));
void cpu_loop_exit_restore(void *cpu, uintptr_t return_address) __attribute__((weak, noreturn));

static inline void call_before(struct qemu_plugin_insn *instruction, qemu_code_callback *callback,
                               void *data) {
    qemu_plugin_register_vcpu_insn_exec_cb(instruction, callback, QEMU_CALLBACK_NO_REGISTERS, data);
}
