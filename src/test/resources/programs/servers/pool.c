// pool ADDRESS
// Workers share one epoll set, and main keeps house on a timer.
#include "net.h"
#include "store.h"

#include <sys/epoll.h>

static int set, listener, is_datagram;

static void watch(int operation, int descriptor) {
    struct epoll_event event = {EPOLLIN | EPOLLONESHOT, {.fd = descriptor}};
    check(epoll_ctl(set, operation, descriptor, &event) == 0, "epoll_ctl");
}

static void serve_datagram(void) {
    struct sockaddr_in from;
    socklen_t size = sizeof from;
    char request;
    check(recvfrom(listener, &request, 1, 0, (struct sockaddr *)&from, &size) == 1, "recvfrom");
    watch(EPOLL_CTL_MOD, listener);
    sendto(listener, &(char){answer(request)}, 1, 0, (struct sockaddr *)&from, size);
}

static void *work(void *unused) {
    for (struct epoll_event event; epoll_wait(set, &event, 1, -1) == 1;) {
        if (is_datagram) {
            serve_datagram();
        } else if (event.data.fd == listener) {
            watch(EPOLL_CTL_ADD, accept(listener, NULL, NULL));
            watch(EPOLL_CTL_MOD, listener);
        } else {
            serve(event.data.fd);
        }
    }
    return unused;
}

int main(int count, char **words) {
    check(count == 2, "usage");
    is_datagram = strncmp(words[1], "udp:", 4) == 0;
    listener = open_listener(words[1]);
    set = epoll_create1(0);
    watch(EPOLL_CTL_ADD, listener);
    pthread_t thread;
    for (int i = 0; i < 2; i++) pthread_create(&thread, NULL, work, NULL);
    for (;;) usleep(100000);
}
