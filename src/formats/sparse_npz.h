/* SciPy's sparse NPZ: a ZIP archive of NPY files, which hold a matrix's format, shape, indices and values. */
#ifndef AE_FORMATS_SPARSE_NPZ_H
#define AE_FORMATS_SPARSE_NPZ_H

#include "formats/entries.h"

typedef enum { AE_NPZ_CSR, AE_NPZ_CSC, AE_NPZ_COO } ae_npz_layout;

typedef struct {
    const char *path;
    ae_npz_layout layout;
    ae_matrix_size size;
} ae_sparse_npz;

/* Finds the layout and the size, and holds them against the file's. It leaves nothing to close. */
bool ae_sparse_npz_open(ae_sparse_npz *archive, const char *path, ae_error *error);
bool ae_sparse_npz_read(const ae_sparse_npz *archive, ae_entry_sink sink, ae_error *error);

#endif
