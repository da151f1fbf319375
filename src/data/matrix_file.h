/* Loads the files that list a matrix's entries: Matrix Market and SciPy's NPZ. A large one is converted once,
 * and cached. */
#ifndef AE_DATA_MATRIX_FILE_H
#define AE_DATA_MATRIX_FILE_H

#include "data/sparse.h"
#include "data/table.h"

/* Starts zeroed. Release its storage even if loading fails. */
typedef struct {
    size_t rows, columns;
    ae_converted storage;
    ae_sparse sparse; /* within the storage; or none, if that holds dense rows of doubles */
} ae_loaded_matrix;

typedef bool ae_matrix_loader(ae_loaded_matrix *matrix, ae_text_file *file, ae_read_options options,
                              ae_error *error);
ae_matrix_loader ae_load_matrix_market, ae_load_sparse_npz;

#endif
