/* Sizes that cannot overflow, and allocation that reports its failure. */
#ifndef AE_BASE_MEMORY_H
#define AE_BASE_MEMORY_H

#include <stdint.h>
#include <stdlib.h>

#include "base/error.h"

#define AE_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Saturates at SIZE_MAX, which no limit admits and no allocator grants. */
static inline size_t ae_times(size_t a, size_t b) {
    return b && a > SIZE_MAX / b ? SIZE_MAX : a * b;
}

static inline size_t ae_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t ae_max(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t ae_divide_up(size_t count, size_t unit) {
    return (count + unit - 1) / unit;
}

static inline size_t ae_round_up(size_t count, size_t unit) {
    return ae_divide_up(count, unit) * unit;
}

/* Zeroed memory. A count of 0 still gives a pointer. */
void *ae_alloc(size_t count, size_t size, ae_error *error);

/* Resizes an array. On failure the old array is still valid. */
void *ae_resize(void *array, size_t count, size_t size, ae_error *error);

/* A new string, printf style. */
char *ae_format(ae_error *error, const char *format, ...) AE_PRINTF(2);

bool ae_out_of_memory(ae_error *error);

#endif
