// Races that the program's annotations declare harmless, or tell the detector to ignore.
// expect: nothing
// needs: source
#include <pthread.h>

void AnnotateBenignRaceSized(const char *, int, const volatile void *, long, const char *);
void AnnotateIgnoreReadsBegin(const char *, int);
void AnnotateIgnoreReadsEnd(const char *, int);

long hits, progress, seen;

static void *work(void *unused) {
    hits++;
    progress = 1;
    return unused;
}

int main(void) {
    pthread_t thread;
    AnnotateBenignRaceSized(__FILE__, __LINE__, &hits, sizeof hits, "a statistic");
    pthread_create(&thread, NULL, work, NULL);
    hits++;
    AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
    seen = progress;
    AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
    return pthread_join(thread, NULL);
}
