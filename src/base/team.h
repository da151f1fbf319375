/* The processes that train one model together, as one of them sees it. The comm module provides it. */
#ifndef AE_BASE_TEAM_H
#define AE_BASE_TEAM_H

#include "base/tensor.h"

/* Zeroed means "alone". */
typedef struct {
    size_t rank, others;
    size_t local_rank; /* among those on this machine */
    bool (*add)(void *values, size_t count, ae_type type, ae_error *error);
} ae_team;

/* Replaces floats or doubles with their sums over all ranks. All must make the same calls in the same order.
 */
static inline bool ae_team_add(const ae_team *team, void *values, size_t count, ae_type type,
                               ae_error *error) {
    return !team->others || team->add(values, count, type, error);
}

/* Gives every rank the doubles of rank 0. */
static inline bool ae_team_follow(const ae_team *team, double *values, size_t count, ae_error *error) {
    for (size_t i = 0; team->rank && i < count; i++)
        values[i] = 0;
    return ae_team_add(team, values, count, AE_F64, error);
}

/* Gives every rank the least of their values. */
bool ae_team_least(const ae_team *team, size_t *value, ae_error *error);

#endif
