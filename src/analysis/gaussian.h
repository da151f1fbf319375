/* An RBM with Gaussian units on both sides, which is one normal distribution or none at all. */
#ifndef AE_ANALYSIS_GAUSSIAN_H
#define AE_ANALYSIS_GAUSSIAN_H

#include "model/rbm.h"

/* The multiplications that the next takes; infinite for any other kind of RBM. */
double ae_gaussian_work(const ae_rbm *rbm);

/* The log of the partition function, in closed form on the host. Fails if a singular value of the weights
 * reaches 1, which makes it infinite. */
bool ae_gaussian_partition(const ae_rbm *rbm, ae_queue *queue, double *log_partition, ae_error *error);

#endif
