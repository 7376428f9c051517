// Addresses for the servers here and their client: tcp:PORT, udp:PORT, or a file in $TMPDIR.
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static inline void check(int is_fine, const char *what) {
    if (is_fine) return;
    perror(what);
    exit(1);
}

static inline int open_socket(const char *name,
                              int (*attach)(int, const struct sockaddr *, socklen_t)) {
    if (strchr(name, ':')) {
        struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(atoi(name + 4))};
        address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        int end = socket(AF_INET, name[0] == 'u' ? SOCK_DGRAM : SOCK_STREAM, 0);
        check(attach(end, (struct sockaddr *)&address, sizeof address) == 0, name);
        return end;
    }
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/%s",
             name[0] == '.' ? "." : getenv("TMPDIR"), name);
    int end = socket(AF_UNIX, SOCK_STREAM, 0);
    check(attach(end, (struct sockaddr *)&address, sizeof address) == 0, name);
    return end;
}

// Sets no SO_REUSEADDR, and removes no old socket file.
static inline int open_listener(const char *name) {
    int listener = open_socket(name, bind);
    if (strncmp(name, "udp:", 4) != 0) check(listen(listener, 16) == 0, "listen");
    return listener;
}
