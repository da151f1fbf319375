/* The log of an RBM's partition function, which is the sum of the masses of model/energy.h. */
#ifndef AE_ANALYSIS_PARTITION_H
#define AE_ANALYSIS_PARTITION_H

#include "engine/compute.h"
#include "model/rbm.h"

enum { AE_MOST_ENUMERATED_UNITS = 25 };

typedef struct {
    double log, error; /* the second is the first's standard error */
    double chains;     /* how many equally weighted ones would be as good */
} ae_partition;

/* How many units' masses an exact sum takes, or multiplications a closed form; infinite if there is neither.
 */
double ae_partition_work(const ae_rbm *rbm);

#define AE_BEARABLE_WORK 0x1p35

/* Refuses an RBM whose partition function is infinite, unless finding out is more work than that. */
bool ae_partition_check(const ae_rbm *rbm, ae_queue *queue, ae_error *error);

bool ae_partition_exactly(const ae_rbm *rbm, ae_compute *compute, const ae_listener *listener,
                          ae_partition *found, ae_error *error);

typedef struct {
    size_t chains, steps;
    const float *means; /* of the visible units, where the chains start */
    uint64_t seed;
} ae_annealing;

/* By annealed importance sampling. */
bool ae_partition_estimate(const ae_rbm *rbm, ae_compute *compute, ae_annealing how,
                           const ae_listener *listener, ae_partition *found, ae_error *error);

#endif
