// Each variable has a race. ThreadSanitizer reports those whose names begin with "loud".
#include <pthread.h>
#include <sanitizer/tsan_interface.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void AnnotateBenignRaceSized(const char *, int, const volatile void *, long, const char *);
void AnnotateIgnoreReadsBegin(const char *, int), AnnotateIgnoreReadsEnd(const char *, int);
void AnnotateIgnoreWritesBegin(const char *, int), AnnotateIgnoreWritesEnd(const char *, int);

enum { MANY = 3000 };

long annotated[MANY], loud_between[3], written, seen, by_default, by_option, loud_after,
    loud_unaligned[2];
union {
    long whole;
    int halves[2];
} word;
char copied[64], loud_filled[64], source[64];
volatile size_t length = 64;

const char *__tsan_default_suppressions(void) { return "# ours\nrace:^by_default$\nrace:memcpy\n"; }

const char *__tsan_default_options(void) { return "verbosity=0 suppressions=own.supp"; }

static void *first(void *unused) {
    annotated[0] = annotated[MANY - 1] = loud_between[1] = word.whole = 1;
    AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
    written = 1;
    AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
    AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
    (void)*(volatile long *)&seen;
    AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
    loud_after = by_default = by_option = 1;
    memcpy(copied, source, length);
    memset(loud_filled, 1, length);
    __sanitizer_unaligned_store32((char *)loud_unaligned + 1, 1);
    return unused;
}

static void *second(void *unused) {
    // ThreadSanitizer can miss accesses that come at the same instant.
    if (getenv("PATIENT")) usleep(100000);
    annotated[0] = annotated[MANY - 1] = loud_between[1] = word.halves[1] = 2;
    written = seen = by_default = by_option = loud_unaligned[0] = 2;
    loud_after = 2;
    copied[0] = loud_filled[0] = 2;
    return unused;
}

int main(void) {
    for (int i = 0; i < MANY; i++)
        AnnotateBenignRaceSized(__FILE__, __LINE__, &annotated[i], sizeof(long), "");
    AnnotateBenignRaceSized(__FILE__, __LINE__, &loud_between[0], sizeof(long), "");
    AnnotateBenignRaceSized(__FILE__, __LINE__, &loud_between[2], sizeof(long), "");
    AnnotateBenignRaceSized(__FILE__, __LINE__, &word.halves[0], sizeof(int), "");
    pthread_t a, b;
    pthread_create(&a, NULL, first, NULL);
    pthread_create(&b, NULL, second, NULL);
    pthread_join(a, NULL);
    return pthread_join(b, NULL);
}
