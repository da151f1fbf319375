/* A view is a data set as a schema sees it: rows of features, in the file's units. A subset selects some of
 * those rows. */
#ifndef AE_DATA_VIEW_H
#define AE_DATA_VIEW_H

#include <math.h>

#include "data/dataset.h"
#include "data/table_values.h"

/* What robust scaling has found out about one feature's extreme values. */
typedef struct {
    double lowest, highest; /* the fences, past which a value is an outlier */
    double log_unit;        /* as spec/scaling.h has it */
    bool few_values;
} ae_tails;

static inline bool ae_is_outlier(const ae_tails *tails, double value) {
    return (value < tails->lowest || value > tails->highest) && isfinite(value);
}

typedef struct {
    const ae_data *data;
    const ae_schema *schema;
    size_t *sources; /* as ae_schema_match gives them */
    ae_converted storage;
    ae_values values;
    ae_sparse sparse;      /* in place of the values, if the data is sparse. Its columns are the features */
    ae_kept_text text;     /* of a table; data/texts.h reads it */
    ae_decimal decimal;    /* with which a table was read */
    bool converted;        /* the values are the input columns as doubles, and not the data's own */
    const ae_tails *tails; /* for each feature, if a caller wants outliers to read as gaps; or NULL */
    bool plain;            /* the stored rows are the features */
    uint32_t **categories; /* for each column of text, from its words to the schema's categories */
} ae_view;

/* The data and the schema must outlive the view. It keeps the text of a table's identifiers and labels, and
 * of the columns that `more_text` marks, which is NULL or has a flag for each of the data's. Close the view
 * even if this fails. */
bool ae_view_open(ae_view *view, const ae_data *data, const ae_schema *schema, const bool *more_text,
                  ae_error *error);

/* Opens a data set of labels as a view with no features, which has only the text of the last column. */
bool ae_view_open_labels(ae_view *view, const ae_data *labels, ae_error *error);
void ae_view_close(ae_view *view);

/* Whether its stored bytes can be used as they are. */
static inline bool ae_view_is_bytes(const ae_view *view) {
    return view->plain && view->values.type == AE_U8 && !view->tails;
}

/* Whether the stored rows are sparse, and are the features: all numbers, with no gaps. */
bool ae_view_is_sparse(const ae_view *view);

/* The view must be sparse. Any thread may call this, and the row points into the storage. */
ae_sparse_row ae_view_sparse_row(const ae_view *view, size_t row);

/* Gives a checksum of the values, the names, and the words that they stand for. */
uint32_t ae_view_checksum(const ae_view *view);

/* The cell of the schema's `column`, which is its input number `input`. For a category it is the number of a
 * word. */
double ae_view_stored_value(const ae_view *view, size_t row, size_t column, size_t input);

/* Zeroed means "no rows". */
typedef struct {
    const ae_view *view;
    const uint32_t *numbers; /* the chosen rows, or NULL for the first `count` */
    size_t count;
} ae_subset;

static inline ae_subset ae_subset_all(const ae_view *view) {
    return (ae_subset){view, NULL, view->data->rows};
}

/* The row's number in its file. */
static inline size_t ae_subset_number(ae_subset subset, size_t index) {
    return subset.numbers ? subset.numbers[index] : index;
}

/* Gives a row's features. A gap is NaN in all its column's features, and an unseen category is 0. Returns how
 * many are unseen. */
uint32_t ae_subset_row(ae_subset subset, size_t index, double *features);

/* Gives the view's own schema the categories that occur in `rows`, sorted, in place of any that it had.
 * `most` is as ae_categories_fit takes it. */
bool ae_view_fit_categories(ae_view *view, ae_schema *schema, ae_subset rows, size_t most, ae_error *error);

/* From now on, a category that the schema lacks reads as the one of its column whose mean is lowest. */
void ae_view_replace_unseen(const ae_view *view, const double *means);

/* Brings a view up to date after another view has fitted the categories of their schema. */
bool ae_view_match_categories(const ae_view *view, ae_error *error);

#endif
