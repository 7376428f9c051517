// A loop with nowait and a dynamic schedule lets the next loop read elements that are not yet written.
// The abort must be blamed on that race, and not reported apart from a race "with no harm seen".
// expect: abort
// steps: 5
// runs: 2000
// flags: -fopenmp
#include <assert.h>
static int a[64], b[64];
int main(void) {
#pragma omp parallel num_threads(3)
    {
#ifdef CORRECTED
#pragma omp for schedule(dynamic, 8)
#else
#pragma omp for schedule(dynamic, 8) nowait
#endif
        for (int i = 0; i < 64; i++) a[i] = i + 1; // RACE
#pragma omp for schedule(dynamic, 8)
        for (int i = 0; i < 64; i++) b[i] = a[i]; // RACE
    }
    for (int i = 0; i < 64; i++) assert(b[i] == i + 1);
    return 0;
}
