#include "data/sparse.h"

#include <string.h>

#include "base/checksum.h"

double ae_sparse_get(const ae_sparse *matrix, size_t row, size_t column) {
    const ae_sparse_row own = ae_sparse_get_row(matrix, row);
    size_t first = 0;
    for (size_t end = own.count; first < end;) {
        const size_t middle = first + (end - first) / 2;
        if (own.columns[middle] < column)
            first = middle + 1;
        else
            end = middle;
    }
    return first < own.count && own.columns[first] == column ? own.values[first] : 0;
}

void ae_sparse_row_expand(ae_sparse_row row, size_t width, double *values) {
    memset(values, 0, width * sizeof *values);
    for (size_t i = 0; i < row.count; i++)
        values[row.columns[i]] = row.values[i];
}

uint32_t ae_sparse_checksum(const ae_sparse *matrix, size_t rows) {
    const size_t count = matrix->starts[rows];
    uint32_t sum = ae_crc32(0, matrix->starts, (rows + 1) * sizeof *matrix->starts);
    sum = ae_crc32(sum, matrix->columns, count * sizeof *matrix->columns);
    return ae_crc32(sum, matrix->values, count * sizeof *matrix->values);
}
