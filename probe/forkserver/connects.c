#include "forkserver/connects.h"

#include "ipc/client.h"
#include "ipc/process_tree.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

enum { MAX_WAITING = 1024 };

static struct seccomp_notif waiting[MAX_WAITING];
static size_t waiting_count;

void connects_intercept(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 0, 5),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_nanosleep, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_nanosleep, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_connect, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    SYS(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1);
    STORE(client->run.listener,
          SYS(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter));
}

static void collect(void) {
    struct pollfd source = {(int)LOAD(client->run.listener), POLLIN, 0};
    while (waiting_count < MAX_WAITING && SYS(SYS_poll, &source, 1, 0) > 0 &&
           (source.revents & POLLIN)) {
        waiting[waiting_count] = (struct seccomp_notif){0};
        if (SYS(SYS_ioctl, source.fd, SECCOMP_IOCTL_NOTIF_RECV, &waiting[waiting_count]) < 0) break;
        waiting_count++;
    }
}

static void release(struct seccomp_notif *call) {
    struct seccomp_notif_resp reply = {.id = call->id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    SYS(SYS_ioctl, LOAD(client->run.listener), SECCOMP_IOCTL_NOTIF_SEND, &reply);
    *call = waiting[--waiting_count];
}

static struct seccomp_notif *first_connect(void) {
    collect();
    struct seccomp_notif *first = NULL;
    for (struct seccomp_notif *each = waiting; each < waiting + waiting_count; each++) {
        if (each->data.nr != SYS_connect) continue;
        if (!first || process_tree_rank((pid_t)each->pid) < process_tree_rank((pid_t)first->pid))
            first = each;
    }
    return first;
}

bool connects_are_waiting(void) { return first_connect(); }

bool connects_release_one(void) {
    struct seccomp_notif *first = first_connect();
    if (first) release(first);
    return first;
}

void connects_release_sleeps(void) {
    collect();
    for (size_t i = waiting_count; i > 0; i--)
        if (waiting[i - 1].data.nr != SYS_connect) release(&waiting[i - 1]);
}
