#include "data/entries.h"

#include <stdlib.h>

#include "base/memory.h"

size_t ae_subset_entries(ae_subset rows, size_t index, double *scratch, float *columns, float *values) {
    size_t count = 0;
    if (ae_view_is_sparse(rows.view)) {
        const ae_sparse_row row = ae_view_sparse_row(rows.view, ae_subset_number(rows, index));
        for (; count < row.count; count++) {
            columns[count] = (float)(row.columns[count] + 1);
            values[count] = row.values[count];
        }
        return count;
    }
    ae_subset_row(rows, index, scratch);
    for (size_t j = 0; j < rows.view->schema->features; j++)
        if (scratch[j] != 0) {
            columns[count] = (float)(j + 1);
            values[count++] = (float)scratch[j];
        }
    return count;
}

ae_entry_counts ae_count_entries(ae_subset rows) {
    if (!ae_view_is_sparse(rows.view))
        return (ae_entry_counts){rows.view->schema->features, rows.view->schema->features};
    size_t most = 1, sum = 0;
    for (size_t i = 0; i < rows.count; i++) {
        const size_t count = ae_view_sparse_row(rows.view, ae_subset_number(rows, i)).count;
        most = ae_max(most, count);
        sum += count;
    }
    return (ae_entry_counts){most, ae_divide_up(sum, ae_max(rows.count, 1))};
}

bool ae_visit_entries(ae_subset rows, size_t stride, ae_entry_visitor *visit, void *user, ae_error *error) {
    const size_t features = rows.view->schema->features;
    double *scratch = ae_alloc(features, sizeof *scratch, error);
    float *columns = scratch ? ae_alloc(2 * features, sizeof *columns, error) : NULL;
    for (size_t i = 0; columns && i < rows.count; i += stride)
        visit(user, columns, columns + features,
              ae_subset_entries(rows, i, scratch, columns, columns + features));
    const bool ok = columns != NULL;
    free(scratch);
    free(columns);
    return ok;
}
