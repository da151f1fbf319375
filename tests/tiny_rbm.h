/* An RBM that is small enough to enumerate, in double precision, beside its copy on a device. */
#ifndef AE_TESTS_TINY_RBM_H
#define AE_TESTS_TINY_RBM_H

#include "model/rbm.h"
#include "support.h"

typedef struct {
    size_t visible, hidden;
    double *weights, *visible_bias, *hidden_bias;
    ae_rbm device;
} tiny_rbm;

/* The parameters lie within `reach` of 0. */
tiny_rbm *make_tiny_rbm(ae_compute *compute, size_t visible, ae_units visible_units, size_t hidden,
                        ae_units hidden_units, double reach);
void put_tiny_rbm(ae_compute *compute, const tiny_rbm *rbm);

/* The mass of visible values, summed over the states of binary hidden units or integrated over Gaussian ones.
 */
double tiny_mass(const tiny_rbm *rbm, const double *visible);

/* The sum of that over binary visible states, or its integral over two Gaussian units. */
double tiny_partition(const tiny_rbm *rbm);

/* A state's number has unit N as bit N. The result lasts until the next call. */
const double *bits_of_state(size_t state, size_t count);

/* Of each binary visible state. */
double *tiny_distribution(const tiny_rbm *rbm);

/* Pearson's test, of `count` rows of `width` bits, at a level that a right sampler fails once in a million.
 */
bool fits_distribution(const double *rows, size_t count, size_t width, const double *chances);

#endif
