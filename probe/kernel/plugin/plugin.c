// Deadheat's plugin for qemu-system-x86_64. It is loaded into a guest that has booted already, with
// one argument: channel=FILE.
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/race_rules.h"
#include "kernel/agent/markers.h"
#include "kernel/plugin/calls.h"
#include "kernel/plugin/deferred.h"
#include "kernel/plugin/delays.h"
#include "kernel/plugin/ending.h"
#include "kernel/plugin/heap.h"
#include "kernel/plugin/holds.h"
#include "kernel/plugin/hooks.h"
#include "kernel/plugin/points.h"
#include "kernel/plugin/quiescence.h"
#include "kernel/plugin/slabs.h"
#include "kernel/plugin/traced.h"
#include "kernel/plugin/turns.h"
#include "kernel/plugin/waiters.h"

enum { MARKER_LENGTH = 7, TICKS_TO_OUTWAIT = 32 };

EXPORT int qemu_plugin_version = 1;

// QEMU refuses versions that are too old. The release that dropped 1 added this function.
void qemu_plugin_scoreboard_new(void) __attribute__((weak));

__attribute__((constructor)) static void choose_version(void) {
    if (qemu_plugin_scoreboard_new) qemu_plugin_version = 2;
}

static void on_begin(unsigned cpu, UNUSED void *unused) {
    const struct registers *registers = REGISTERS_OF_CALLER;
    LOCKED;
    if (registers->general[RAX] != MARKER_BEGIN || !(registers->flags & INTERRUPTS_ENABLED)) {
        STORE(channel->tally.phase, PHASE_NO_REGISTERS);
        return;
    }
    run_number++;
    machine_begin_run();
    actors_begin_run(&cpus[cpu]);
    heap_begin_run();
    channel->tally.has_slab_layout = slabs_learn(&cpus[cpu]);
    waiters_begin_run();
    turns_begin_run();
    holds_begin_run();
    deferred_begin_run();
    points_begin_run();
    race_rules_reset();
    calls_begin_run();
    delays_begin_run();
    STORE(channel->tally.phase, PHASE_RUNNING);
    STORE(run_is_on, true);
}

// A timer that the workload has left behind must do its harm in this run, and not in the next.
static void on_asking(unsigned cpu, UNUSED void *unused) {
    uint64_t *answer = (uint64_t *)&(REGISTERS_OF_CALLER)->general[RAX];
    LOCKED;
    if (run_is_on && (waiter_count || deferred_has_timer(&cpus[cpu], TICKS_TO_OUTWAIT)))
        *answer = 0;
}

static void on_end(UNUSED unsigned cpu, UNUSED void *unused) {
    LOCKED;
    ending_finish(PHASE_OVER);
}

static void on_pause(unsigned cpu, UNUSED void *unused) {
    if (quiescence_note_pause(&cpus[cpu])) waiters_wake();
}

static void on_idle(UNUSED uint64_t plugin, unsigned cpu) {
    if (quiescence_note_idle(&cpus[cpu], true)) waiters_wake();
}

static void on_resume(UNUSED uint64_t plugin, unsigned cpu) {
    quiescence_note_idle(&cpus[cpu], false);
}

static bool is_marker(const uint8_t *bytes, uint32_t marker) {
    return !memcmp(bytes, "\x0F\x1F\x80", 3) && !memcmp(bytes + 3, &marker, sizeof marker);
}

static void instrument_pause_or_marker(struct qemu_plugin_insn *instruction, uint64_t pc) {
    size_t length = qemu_plugin_insn_size(instruction);
    if ((length != 2 && length != MARKER_LENGTH) || pc % PAGE + length > PAGE) return;
    const uint8_t *bytes = qemu_plugin_insn_haddr(instruction);
    if (!bytes) return;
    if (length == 2) {
        if (!memcmp(bytes, "\xF3\x90", 2)) call_before(instruction, on_pause, NULL);
    } else if (pc < KERNEL_HALF) {
        if (is_marker(bytes, MARKER_BEGIN)) call_before(instruction, on_begin, NULL);
        if (is_marker(bytes, MARKER_MAY_END)) call_before(instruction, on_asking, NULL);
        if (is_marker(bytes, MARKER_END)) call_before(instruction, on_end, NULL);
    }
}

static void on_translation(UNUSED uint64_t plugin, struct qemu_plugin_tb *block) {
    // QEMU does not say which CPU translates, so each thread reads code through its own.
    static __thread struct cpu reader;
    translations++;
    struct qemu_plugin_insn *first = qemu_plugin_tb_get_insn(block, 0);
    uint64_t start = qemu_plugin_insn_vaddr(first);
    bool is_kernel = start >= KERNEL_IMAGE && machine_locate(start, qemu_plugin_insn_haddr(first));
    const struct function *function = is_kernel ? sites_function_around(start) : NULL;
    const struct hook *hook = is_kernel ? sites_hook_around(start) : NULL;
    for (size_t i = 0, count = qemu_plugin_tb_n_insns(block); i < count; i++) {
        struct qemu_plugin_insn *instruction = qemu_plugin_tb_get_insn(block, i);
        if (hook) hooks_instrument(instruction, hook, i == 0);
        if (function) traced_instrument(&reader, instruction, function, i == 0);
        instrument_pause_or_marker(instruction, qemu_plugin_insn_vaddr(instruction));
    }
}

EXPORT int qemu_plugin_install(uint64_t plugin, UNUSED const void *information, int count,
                               char **arguments) {
    const char *path = count == 1 ? strchr(arguments[0], '=') : NULL;
    int file = path ? open(path + 1, O_RDWR | O_CLOEXEC) : -1;
    channel = mmap(NULL, sizeof *channel, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (channel == MAP_FAILED || !heap_prepare()) {
        perror("deadheat's plugin cannot map its memory");
        return 1;
    }
    close(file);
    quiescence_prepare();
    qemu_plugin_register_vcpu_idle_cb(plugin, on_idle);
    qemu_plugin_register_vcpu_resume_cb(plugin, on_resume);
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translation);
    return ending_start_watch();
}
