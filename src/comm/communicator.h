/* The processes that train one model together, as one of them sees it. The comm module provides it. */
#ifndef AE_COMM_COMMUNICATOR_H
#define AE_COMM_COMMUNICATOR_H

#include "base/tensor.h"

/* Zeroed means "alone". */
typedef struct {
    size_t rank, others;
    size_t local_rank; /* among those on this machine */
    bool (*add)(void *values, size_t count, ae_type type, ae_error *error);
} ae_communicator;

/* Replaces floats or doubles with their sums over all ranks. All must make the same calls in the same order.
 */
static inline bool ae_communicator_add(const ae_communicator *communicator, void *values, size_t count,
                                       ae_type type, ae_error *error) {
    return !communicator->others || communicator->add(values, count, type, error);
}

/* Gives every rank the doubles of rank 0. */
static inline bool ae_communicator_follow(const ae_communicator *communicator, double *values, size_t count,
                                          ae_error *error) {
    for (size_t i = 0; communicator->rank && i < count; i++)
        values[i] = 0;
    return ae_communicator_add(communicator, values, count, AE_F64, error);
}

/* Gives every rank the least of their values. */
bool ae_communicator_least(const ae_communicator *communicator, size_t *value, ae_error *error);

#endif
