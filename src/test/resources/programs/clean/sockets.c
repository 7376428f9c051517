// A server thread answers over loopback through epoll; the reply is larger than a socket's buffer.
// expect: nothing
#include <assert.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <unistd.h>

static char reply[1 << 20], received[1 << 20];
static int listener;

static void *serve(void *unused) {
    struct epoll_event event = {.events = EPOLLIN};
    int set = epoll_create1(0), size = 1 << 16;
    epoll_ctl(set, EPOLL_CTL_ADD, listener, &event);
    assert(epoll_wait(set, &event, 1, -1) == 1);
    int client = accept(listener, NULL, NULL);
    setsockopt(client, SOL_SOCKET, SO_SNDBUF, &size, sizeof size);
    assert(write(client, reply, sizeof reply) == sizeof reply);
    close(client);
    return unused;
}

int main(void) {
    pthread_t server;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t length = sizeof address;
    listener = socket(AF_INET, SOCK_STREAM, 0);
    assert(bind(listener, (void *)&address, length) == 0 && listen(listener, 1) == 0);
    getsockname(listener, (void *)&address, &length);
    pthread_create(&server, NULL, serve, NULL);
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    assert(connect(connection, (void *)&address, length) == 0);
    assert(recv(connection, received, sizeof received, MSG_WAITALL) == sizeof received);
    return pthread_join(server, NULL);
}
