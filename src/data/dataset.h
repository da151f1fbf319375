/* A data set is a file or a folder of rows, opened far enough to tell its shape. data/view.h gets at its
 * values. */
#ifndef AE_DATA_DATASET_H
#define AE_DATA_DATASET_H

#include "base/tensor.h"
#include "data/image_folder.h"
#include "data/matrix_file.h"

typedef enum { AE_DATA_ARRAY, AE_DATA_TABLE, AE_DATA_PICTURES } ae_data_kind;

/* Row-major values, which need not be aligned. */
typedef struct {
    const char *bytes;
    ae_type type;
    bool big_endian;
    size_t columns;
} ae_values;

static inline double ae_values_get(const ae_values *values, size_t row, size_t column) {
    double value;
    ae_read_doubles(values->bytes + (row * values->columns + column) * ae_type_size(values->type),
                    values->type, values->big_endian, 1, &value);
    return value;
}

struct ae_data {
    char *path;
    ae_data_kind kind;
    size_t rows, columns; /* pictures have no columns until a shape is chosen */
    ae_image_shape image; /* of an array's rows, if they look like pictures */
    size_t first_axis;    /* the length of their first dimension, if they have several */
    bool pixels;          /* the values run from 0 to 255, and stand for 0 to 1 */
    bool patches;         /* the rows were cut from larger pictures */
    size_t budget;
    ae_converted storage; /* of an array */
    ae_values values;     /* of an array, pointing into its storage or the caller's memory */
    ae_sparse sparse;     /* in place of the values, which then give only the type and the columns */
    bool transposed;
    ae_row_tags tags;
    ae_column_indices indices;
    ae_table table;
    ae_image_folder image_folder;
    json_t *names; /* of an array's columns, or NULL */
    json_t *words; /* for each of those, null or the words that its values index; or NULL */
    char *missing; /* data.missing, for this data set on top of a model's markers; or NULL */
    bool borrowed; /* all that it points to is another's */
};

static inline bool ae_data_is_sparse(const ae_data *data) {
    return data->sparse.starts != NULL;
}

/* Tells the formats apart by their content. */
ae_data *ae_data_read(const char *path, ae_read_options options, ae_error *error);
void ae_data_free(ae_data *data);

/* Makes a second handle on the same rows. The first must outlive it. */
ae_data *ae_data_borrow(const ae_data *data, ae_error *error);

/* Gives a column's name, or NULL if the file has no header. */
const char *ae_data_name(const ae_data *data, size_t column);

/* Gives the words that a column's values index, or NULL unless it is an array's column of text. */
const json_t *ae_data_words(const ae_data *data, size_t column);

#endif
