/* Writes a matrix row by row, as Matrix Market or as SciPy's CSR in an NPZ file. It holds no rows in memory.
 */
#ifndef AE_FORMATS_SPARSE_WRITER_H
#define AE_FORMATS_SPARSE_WRITER_H

#include <stdint.h>
#include <stdio.h>

#include "base/tensor.h"

typedef struct {
    FILE *stream; /* at the start of a file in which it can seek */
    bool npz;
    size_t rows, columns;
    ae_type type; /* of the values: AE_F32 or AE_F64 */
    int digits;   /* in Matrix Market */
    /* Private. */
    uint64_t row, entries;
    FILE *starts, *indices, *values; /* NPZ has these one after another, so they wait in temporary files */
} ae_sparse_writer;

/* Set the public fields first. Call ae_sparse_writer_end even if this fails, with `ok` false. */
bool ae_sparse_writer_start(ae_sparse_writer *writer, ae_error *error);

/* Adds to the current row, whose columns should ascend. A zero is dropped. */
void ae_sparse_writer_add(ae_sparse_writer *writer, size_t column, double value);
void ae_sparse_writer_end_row(ae_sparse_writer *writer);
bool ae_sparse_writer_end(ae_sparse_writer *writer, bool ok, ae_error *error);

#endif
