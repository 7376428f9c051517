// A process waits on a shared condition without testing whether the other has been there already.
// expect: deadlock
// races: none
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static struct meeting {
    pthread_mutex_t lock;
    pthread_cond_t arrived;
    int is_here;
} *meeting;

int main(void) {
    pthread_mutexattr_t lock_sharing;
    pthread_condattr_t sharing;
    meeting = mmap(NULL, sizeof *meeting, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_mutexattr_init(&lock_sharing);
    pthread_mutexattr_setpshared(&lock_sharing, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(&meeting->lock, &lock_sharing);
    pthread_condattr_init(&sharing);
    pthread_condattr_setpshared(&sharing, PTHREAD_PROCESS_SHARED);
    pthread_cond_init(&meeting->arrived, &sharing);
    pid_t child = fork();
    pthread_mutex_lock(&meeting->lock);
    if (child == 0) {
        meeting->is_here = 1;
        pthread_cond_signal(&meeting->arrived);
        _exit(pthread_mutex_unlock(&meeting->lock));
    }
#ifdef CORRECTED
    while (!meeting->is_here)
#endif
        pthread_cond_wait(&meeting->arrived, &meeting->lock);
    pthread_mutex_unlock(&meeting->lock);
    return wait(NULL) != child;
}
