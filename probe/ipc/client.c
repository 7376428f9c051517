#include "ipc/client.h"

#include "ipc/channel.h"

#include <sys/mman.h>

struct client *client;

void client_want(void) {
    client->run.endpoints_at_start = LOAD(client->run.endpoints);
    STORE(client->run.is_wanted, true);
    SYS(SYS_futex, &client->run.asked, FUTEX_WAKE, 1);
}

size_t client_ask(enum supervisor_order order, uint64_t subject, uint64_t offset) {
    client->run.order = order;
    client->run.subject = subject;
    client->run.offset = offset;
    uint32_t earlier = client->run.asked;
    STORE(client->run.asked, earlier + 1);
    SYS(SYS_futex, &client->run.asked, FUTEX_WAKE, 1);
    while (LOAD(client->run.answered) == earlier) {
        if (LOAD(channel->tally.verdict)) return 0;
        struct timespec timeout = to_timespec(10 * MILLISECOND);
        SYS(SYS_futex, &client->run.answered, FUTEX_WAIT, earlier, &timeout);
    }
    return client->run.length;
}

void client_settle(void) {
    if (client && LOAD(client->run.is_wanted) && !client_is(CLIENT_ENDED))
        client_ask(ORDER_SETTLE, 0, 0);
}

void client_let_sleep(void) {
    if (client && client_is(CLIENT_RUNNING)) client_ask(ORDER_SLEEP, 0, 0);
}

long client_fetch_image(uint64_t module) {
    long file = SYS(SYS_memfd_create, "deadheat", MFD_CLOEXEC);
    for (size_t done = 0, length; file >= 0; done += length) {
        length = client_ask(ORDER_READ_IMAGE, module, done);
        if (!length) break;
        if (SYS(SYS_write, file, client->answer, length) != (long)length) return -1;
    }
    return file;
}
