/* The small dense algebra of PCA, in double precision on the host. */
#ifndef AE_ANALYSIS_SYMMETRIC_H
#define AE_ANALYSIS_SYMMETRIC_H

#include <stddef.h>

double ae_dot(const double *a, const double *b, size_t length);

/* Makes the rows of [count, length] orthonormal. One that depends on those before it becomes zero. */
void ae_orthonormalise(double *rows, size_t count, size_t length);

/* Diagonalises a symmetric [size, size] matrix in place. Row i of `vectors` belongs to element (i, i). */
void ae_symmetric_eigen(double *matrix, size_t size, double *vectors);

#endif
