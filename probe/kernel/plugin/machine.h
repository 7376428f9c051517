// The guest's CPUs and memory, as a kernel without KASLR and with four levels of pages uses them.
#pragma once

#include "kernel/plugin/run.h"

#define KERNEL_HALF 0xFFFF800000000000ULL
#define KERNEL_IMAGE 0xFFFFFFFF80000000ULL

enum { RAX = 0, RDX = 2, RSP = 4, RSI = 6, RDI = 7, INTERRUPTS_ENABLED = 1 << 9 };

// The start of QEMU's CPUX86State. QEMU 7.2 gives plugins no registers, but its translated code
// keeps this state's address in rbp. The state is current at the start of a block, and before an
// instruction that touches memory, because that may fault.
struct registers {
    uint64_t general[16], pc, flags;
};

// Only in a callback that translated code calls.
#define REGISTERS_OF_CALLER (*(const struct registers **)__builtin_frame_address(0))

enum { TRANSLATIONS = 256 };

// Where a callback may have its instruction begin again. See waiters.h.
struct restart {
    uintptr_t return_address; // 0 where it may not
    const void *callback_data;
};

struct cpu {
    _Alignas(64) const struct registers *registers;
    const uint64_t *current_task;
    const uint32_t *preempt_count;
    struct actor *actor;  // that ran last
    struct actor *waiter; // that keeps it inside a callback
    const struct site *accessing;
    struct restart restart;
    uint64_t steps, calls, pauses;
    uint64_t task_steps, entries; // steps outside interrupts; system calls and page faults
    uint32_t spins;               // pause instructions since it last did something else of note
    bool is_idle;
    bool has_restarted; // and its waiter has yet to come back
    uint32_t restart_round;
    uint64_t restarted_at;
    int host_thread;
    clockid_t host_clock;
    struct {
        uint64_t page, frame;
    } translations[TRANSLATIONS];
};

extern struct cpu cpus[GUEST_CPUS];

// Where the kernel maps all memory.
extern uint64_t direct_map;

#define EACH_CPU(name) for (struct cpu *name = cpus; name < cpus + GUEST_CPUS; name++)

// Finds the guest's memory in QEMU's, from the first instruction that lies in the kernel's image.
// Returns whether it has been found.
bool machine_locate(uint64_t address, void *host_address);

void machine_begin_run(void);

// Null if the kernel has not mapped the address. The pointer is valid to the end of its page.
const void *machine_at(struct cpu *cpu, uint64_t address);

// False if some of it is not mapped.
bool machine_read(struct cpu *cpu, uint64_t address, void *into, size_t size);

// 0 if it is not mapped.
uint64_t machine_word_at(struct cpu *cpu, uint64_t address);

// Whether nothing but an interrupt, if that, can take the CPU from what runs on it.
static inline bool cpu_is_reserved(const struct cpu *cpu) {
    return (*cpu->preempt_count & INT32_MAX) || !(cpu->registers->flags & INTERRUPTS_ENABLED);
}
