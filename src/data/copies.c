#include "data/copies.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Stored models hold fingerprints, so the mixing must stay as it is. */
static uint64_t mix(uint64_t hash, uint64_t bits) {
    hash = (hash ^ bits) * 0x9E3779B97F4A7C15;
    return hash ^ hash >> 29;
}

uint64_t ae_fingerprint(const float *values, size_t count) {
    uint64_t hash = count;
    for (size_t i = 0; i < count; i++) {
        uint32_t bits = UINT32_MAX;
        if (!isnan(values[i]))
            memcpy(&bits, &(float){values[i] + 0.0F}, sizeof bits);
        hash = mix(hash, bits);
    }
    return hash * 0x9E3779B97F4A7C15;
}

uint64_t ae_sparse_fingerprint(ae_sparse_row row) {
    uint64_t hash = ae_fingerprint(row.values, row.count);
    for (size_t i = 0; i < row.count; i++)
        hash = mix(hash, row.columns[i]);
    return hash;
}

static int by_fingerprint(const void *a, const void *b) {
    const ae_marked_row *first = a, *second = b;
    if (first->fingerprint != second->fingerprint)
        return first->fingerprint < second->fingerprint ? -1 : 1;
    return (first->row > second->row) - (first->row < second->row);
}

size_t ae_end_of_copies(const ae_marked_row *rows, size_t count, size_t first) {
    size_t end = first + 1;
    while (end < count && rows[end].fingerprint == rows[first].fingerprint)
        end++;
    return end;
}

void ae_sort_copies(ae_marked_row *rows, size_t count) {
    enum { FEWEST_COPIES = 10, ROWS_A_COPY = 200 };
    qsort(rows, count, sizeof *rows, by_fingerprint);
    for (size_t first = 0, end; first < count; first = end) {
        end = ae_end_of_copies(rows, count, first);
        for (size_t i = first; i < end; i++)
            rows[i].is_common = end - first >= FEWEST_COPIES && (end - first) * ROWS_A_COPY >= count;
    }
}
