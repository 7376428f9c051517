// Two processes take a shared lock for each access, but not for the test and the withdrawal together.
// expect: abort
// races: none
#include <assert.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static struct account {
    pthread_mutex_t lock;
    int balance;
} *account;

static void withdraw(int amount) {
    pthread_mutex_lock(&account->lock);
    int is_covered = account->balance >= amount;
#ifndef CORRECTED
    pthread_mutex_unlock(&account->lock);
    pthread_mutex_lock(&account->lock);
#endif
    if (is_covered) account->balance -= amount;
    pthread_mutex_unlock(&account->lock);
}

int main(void) {
    pthread_mutexattr_t sharing;
    account = mmap(NULL, sizeof *account, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_mutexattr_init(&sharing);
    pthread_mutexattr_setpshared(&sharing, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(&account->lock, &sharing);
    account->balance = 100;
    pid_t child = fork();
    withdraw(70);
    if (child == 0) _exit(0);
    wait(NULL);
    assert(account->balance >= 0);
    return 0;
}
