#include "analysis/symmetric.h"

#include <math.h>
#include <stdbool.h>

/* Four sums, because one would wait for its own additions. */
double ae_dot(const double *a, const double *b, size_t length) {
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= length; i += 4)
        for (size_t lane = 0; lane < 4; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    for (; i < length; i++)
        sums[0] += a[i] * b[i];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* Modified Gram-Schmidt. */
void ae_orthonormalise(double *rows, size_t count, size_t length) {
    for (double *row = rows; row < rows + count * length; row += length) {
        const double before = ae_dot(row, row, length);
        for (const double *earlier = rows; earlier < row; earlier += length) {
            const double overlap = ae_dot(row, earlier, length);
            for (size_t i = 0; i < length; i++)
                row[i] -= overlap * earlier[i];
        }
        const double after = ae_dot(row, row, length), factor = after > 1e-20 * before ? 1 / sqrt(after) : 0;
        for (size_t i = 0; i < length; i++)
            row[i] *= factor;
    }
}

static void rotate(double *a, double *b, size_t count, size_t stride, double cosine, double sine) {
    for (size_t i = 0; i < count * stride; i += stride) {
        const double first = a[i], second = b[i];
        a[i] = cosine * first - sine * second;
        b[i] = sine * first + cosine * second;
    }
}

/* Jacobi's cyclic method. */
void ae_symmetric_eigen(double *matrix, size_t size, double *vectors) {
    enum { MOST_SWEEPS = 30 };
    const double negligible = 1e-12 * sqrt(ae_dot(matrix, matrix, size * size));
    for (size_t i = 0; i < size * size; i++)
        vectors[i] = i % (size + 1) == 0;
    bool rotated = true;
    for (int loader = 0; rotated && loader < MOST_SWEEPS; loader++) {
        rotated = false;
        for (size_t p = 0; p < size; p++)
            for (size_t q = p + 1; q < size; q++) {
                if (fabs(matrix[p * size + q]) <= negligible)
                    continue;
                const double ratio =
                    (matrix[q * size + q] - matrix[p * size + p]) / (2 * matrix[p * size + q]);
                const double tangent = copysign(1, ratio) / (fabs(ratio) + hypot(ratio, 1));
                const double cosine = 1 / hypot(tangent, 1), sine = tangent * cosine;
                rotate(matrix + p * size, matrix + q * size, size, 1, cosine, sine);
                rotate(matrix + p, matrix + q, size, size, cosine, sine);
                rotate(vectors + p * size, vectors + q * size, size, 1, cosine, sine);
                rotated = true;
            }
    }
}
