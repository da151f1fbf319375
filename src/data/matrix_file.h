/* Loads the files that list a matrix's entries: Matrix Market, SciPy's NPZ and SVMlight. A large one is
 * converted once, and cached. */
#ifndef AE_DATA_MATRIX_FILE_H
#define AE_DATA_MATRIX_FILE_H

#include "data/row_tags.h"
#include "data/sparse.h"
#include "data/table.h"

/* A named column takes about 100 bytes of a model's header, so a wider matrix goes without names. */
enum { AE_MOST_NAMED_COLUMNS = 1 << 18 };

/* How an SVMlight file numbers its columns. It does not say how many there are, and may lack the last. */
typedef struct {
    bool used;
    size_t first;  /* the index of column 0 */
    bool sure;     /* of that */
    bool in_doubt; /* neither the file nor the model that it was opened for settles it */
} ae_column_indices;

/* Starts zeroed. Release its storage, names and tags even if loading fails. */
typedef struct {
    size_t rows, columns;
    ae_converted storage;
    ae_sparse sparse; /* within the storage; or none, if that holds dense rows of doubles */
    bool transposed;
    json_t *names; /* of the columns, or NULL */
    ae_row_tags tags;
    ae_column_indices indices;
} ae_loaded_matrix;

typedef bool ae_matrix_loader(ae_loaded_matrix *matrix, ae_text_file *file, ae_read_options options,
                              ae_error *error);
ae_matrix_loader ae_load_matrix_market, ae_load_sparse_npz, ae_load_svmlight;

/* Fails if the options ask to transpose a file, which is `what`, such as "a table". */
bool ae_refuse_transposition(const char *path, const char *what, ae_read_options options, ae_error *error);

#endif
