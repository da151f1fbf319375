#include "analysis/pca.h"

#include "support.h"

/* Rows are a mean plus or minus multiples of cosine waves, which are orthogonal, so the best error is known:
 * the variance of the waves that are left out. */
TESTS(pca_reaches_the_known_best_error, 3) {
    enum { COLUMNS = 91, WAVES = 60, ROWS = 2 * WAVES };
    const size_t components = (size_t[]){1, 7, 200}[_i];
    ae_compute *compute = open_compute(FUSED);
    double *values = scratch((size_t)ROWS * COLUMNS, sizeof *values), best = 0, mean;
    for (size_t row = 0; row < ROWS; row++) {
        const size_t wave = row / 2;
        const double size = (row % 2 ? 10.0 : -10.0) / (double)(wave + 1);
        for (size_t j = 0; j < COLUMNS; j++)
            values[row * COLUMNS + j] =
                3 + size * sqrt(2.0 / COLUMNS) * cos(M_PI * ((double)j + 0.5) * (double)(wave + 1) / COLUMNS);
        best += wave >= components ? size * size / ROWS : 0;
    }
    const ae_rows rows = put_rows(compute, values, ROWS, COLUMNS);
    ae_pca pca;
    OK(ae_pca_fit(&pca, &rows, components, &error) &&
       ae_span_error((ae_layer_span){pca.layers, 2}, &rows, &mean, NULL, &error));
    ck_assert_double_eq_tol(mean, best, 1e-5);
}
