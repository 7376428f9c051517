#include "ipc/channel.h"

#include "base/kill.h"
#include "ipc/processes.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>

struct channel *channel;
bool controlled;
void (*channel_before_end)(void);

static uint64_t known_tail;

static void put(struct event event) {
    uint64_t head = channel->ring_head;
    while (head - known_tail >= RING_EVENTS) {
        known_tail = LOAD(channel->ring_tail);
        if (head - known_tail >= RING_EVENTS) sys_sleep(200 * MICROSECOND);
    }
    // Linux maps the pages around one that is read, but only the one that is written.
    (void)LOAD(channel->ring[head % RING_EVENTS].address);
    channel->ring[head % RING_EVENTS] = event;
    STORE(channel->ring_head, head + 1);
}

void channel_emit_for(uint32_t process, struct event event) {
    if (UNLIKELY(processes->run.last_emitter != process)) {
        processes->run.last_emitter = process;
        put((struct event){.kind = EVENT_PROCESS, .value = process});
    }
    put(event);
}

void channel_emit(struct event event) { channel_emit_for(own_number, event); }

void channel_emit_text(struct event event, const char *text) {
    uint64_t words[2] = {0, 0};
    for (size_t i = 0; text[i] && i < sizeof words; i++) ((char *)words)[i] = text[i];
    event.address = words[0];
    event.value = words[1];
    channel_emit(event);
}

void channel_note_blind_spot(enum blind_spot spot) {
    if (controlled) __atomic_or_fetch(&channel->blind_spots, spot, __ATOMIC_RELAXED);
}

void channel_end_run(void) {
    if (channel_before_end) channel_before_end();
    // The fork server need not be the parent of a server's process.
    STORE(channel->tally.status, SIGKILL);
    for (;;) kill_process(SYS(SYS_getpid), SIGKILL);
}

void channel_refuse(enum limit_kind limit) {
    channel->tally.limit = limit;
    channel_end_run();
}

void *reserve(uintptr_t wanted_address, size_t length) {
    // Away from the libraries, whose rewritten code must lie near them.
    static uintptr_t next_free = 0x300000000000;
    uintptr_t hint = wanted_address ? wanted_address : next_free;
    if (!wanted_address) next_free += (length + 4095) & -4096UL;
    long address = SYS(SYS_mmap, hint, length, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (address < 0 || (wanted_address && (uintptr_t)address != wanted_address))
        channel_refuse(LIMIT_ADDRESS_SPACE);
    SYS(SYS_madvise, address, length, MADV_DONTDUMP);
    return (void *)address;
}

void *map_shared_file(const char *folder, const char *name, size_t length) {
    char path[256];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    long file = SYS(SYS_open, path, O_RDWR | O_CLOEXEC);
    if (file < 0) return NULL;
    // Far from the program's own mappings, so that no overflow of one of those reaches it.
    static uintptr_t next_address = 0x380000000000;
    next_address += 1UL << 32;
    long memory = SYS(SYS_mmap, next_address, length, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    SYS(SYS_close, file);
    return memory < 0 ? NULL : (void *)memory;
}
