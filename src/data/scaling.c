#include "data/scaling.h"

#include <math.h>

#include "base/memory.h"

typedef struct {
    double lowest, highest, mean, squares; /* the last is Welford's sum of squared deviations */
} column_summary;

static column_summary *summarise(ae_subset rows, ae_error *error) {
    const size_t columns = rows.data->columns;
    column_summary *summaries = ae_alloc(columns, sizeof *summaries, error);
    double *row = summaries ? ae_alloc(columns, sizeof *row, error) : NULL;
    if (!row) {
        free(summaries);
        return NULL;
    }
    for (size_t i = 0; i < rows.count; i++) {
        const double weight = 1 / (double)(i + 1);
        ae_subset_row(rows, i, row);
        for (size_t j = 0; j < columns; j++) {
            column_summary *column = &summaries[j];
            const double deviation = row[j] - column->mean;
            column->lowest = !i || row[j] < column->lowest ? row[j] : column->lowest;
            column->highest = !i || row[j] > column->highest ? row[j] : column->highest;
            column->mean += deviation * weight;
            column->squares += deviation * (row[j] - column->mean);
        }
    }
    free(row);
    return summaries;
}

static void fit_column(const column_summary *column, size_t rows, ae_scale_method method, double *offset,
                       double *scale) {
    const double spread = method == AE_SCALE_BYTES      ? 255
                          : method == AE_SCALE_MINMAX   ? column->highest - column->lowest
                          : method == AE_SCALE_STANDARD ? sqrt(column->squares / (double)rows)
                                                        : 1;
    *offset = method == AE_SCALE_MINMAX ? column->lowest : method == AE_SCALE_STANDARD ? column->mean : 0;
    *scale = isnormal(spread) ? 1 / spread : 1;
}

bool ae_scaling_fit_rows(ae_subset rows, ae_scale_method method, ae_scaling scaling, ae_scaling_fit *fit,
                         ae_error *error) {
    const size_t columns = rows.data->columns;
    /* Bytes need no look at the data, which saves a pass over the usual large data set. */
    if (rows.data->values.type == AE_U8 && (method == AE_SCALE_AUTO || method == AE_SCALE_BYTES)) {
        *fit = (ae_scaling_fit){AE_SCALE_BYTES, 0, 1};
        for (size_t j = 0; j < columns; j++)
            fit_column(&(column_summary){0}, rows.count, AE_SCALE_BYTES, &scaling.offset[j],
                       &scaling.scale[j]);
        return true;
    }
    column_summary *summaries = summarise(rows, error);
    if (!summaries)
        return false;
    bool within_unit = true;
    for (size_t j = 0; j < columns; j++)
        within_unit = within_unit && summaries[j].lowest >= 0 && summaries[j].highest <= 1;
    if (method == AE_SCALE_AUTO)
        method = within_unit ? AE_SCALE_NONE : AE_SCALE_STANDARD;
    *fit = (ae_scaling_fit){method, INFINITY, -INFINITY};
    for (size_t j = 0; j < columns; j++) {
        fit_column(&summaries[j], rows.count, method, &scaling.offset[j], &scaling.scale[j]);
        fit->lowest = fmin(fit->lowest, (summaries[j].lowest - scaling.offset[j]) * scaling.scale[j]);
        fit->highest = fmax(fit->highest, (summaries[j].highest - scaling.offset[j]) * scaling.scale[j]);
    }
    free(summaries);
    return true;
}

bool ae_scaling_within_unit(ae_scaling_fit fit) {
    return fit.lowest >= 0 && fit.highest <= 1 + 1e-9;
}

bool ae_scale_rows(ae_subset rows, ae_scaling scaling, size_t first, size_t count, float *scaled,
                   ae_error *error) {
    const double LARGEST = 1e12; /* its square, summed over rows and columns, still fits a float */
    const size_t columns = rows.data->columns;
    double *row = ae_alloc(columns, sizeof *row, error);
    bool ok = row != NULL;
    for (size_t i = 0; ok && i < count; i++) {
        ae_subset_row(rows, first + i, row);
        for (size_t j = 0; ok && j < columns; j++) {
            const double value = (row[j] - scaling.offset[j]) * scaling.scale[j];
            ok = fabs(value) <= LARGEST ||
                 ae_fail(error, AE_BAD_INPUT,
                         "%s: row %zu, column %zu (from 0) is %g once scaled, and the limit is %g",
                         rows.data->path, ae_subset_number(rows, first + i), j, value, LARGEST);
            scaled[i * columns + j] = ok ? (float)value : 0;
        }
    }
    free(row);
    return ok;
}
