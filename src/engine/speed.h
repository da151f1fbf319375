/* What a device can do in its training precision, in floating-point operations a second. */
#ifndef AE_ENGINE_SPEED_H
#define AE_ENGINE_SPEED_H

#include "engine/compute.h"

/* Multiply-adds on registers alone, with the instruction that the fused engine uses. */
bool ae_measure_ceiling(ae_compute *compute, double *flops, ae_error *error);

/* The three products of a 784-1000 layer at batch 100, with no epilogue. */
bool ae_measure_products(ae_compute *compute, double *flops, ae_error *error);

#endif
