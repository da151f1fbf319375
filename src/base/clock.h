/* Measures elapsed time on a clock that never goes back. */
#ifndef AE_BASE_CLOCK_H
#define AE_BASE_CLOCK_H

#include <time.h>

/* Seconds since an arbitrary start. */
static inline double ae_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
