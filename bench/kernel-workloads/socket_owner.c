// CVE-2018-12232: a socket is closed while its owner is being changed.
#include "two_calls.h"

#include <sys/socket.h>

static void change_owner(void) { (void)!fchownat(file, "", 1, 1, AT_EMPTY_PATH); }

static void close_socket(void) { close(file); }

int main(void) {
    MUST(file = socket(AF_UNIX, SOCK_STREAM, 0));
    run_both(change_owner, close_socket);
}
