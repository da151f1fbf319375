/* A view is a data set as a schema sees it: rows of features, in the file's units. A subset selects some of
 * those rows. */
#ifndef AE_DATA_VIEW_H
#define AE_DATA_VIEW_H

#include "data/dataset.h"
#include "data/table_values.h"

typedef struct {
    const ae_data *data;
    const ae_schema *schema;
    size_t *sources; /* as ae_schema_match gives them */
    ae_converted storage;
    ae_values values;
    ae_kept_text text;     /* of a table; data/texts.h reads it */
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

/* Gives a checksum of the values, the names, and the words that they stand for. */
uint32_t ae_view_checksum(const ae_view *view);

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

/* Gives the view's own schema the categories that occur in `rows`, sorted, in place of any that it had. */
bool ae_view_fit_categories(ae_view *view, ae_schema *schema, ae_subset rows, ae_error *error);

/* Brings a view up to date after another view has fitted the categories of their schema. */
void ae_view_match_categories(const ae_view *view);

/* Holds out a share of the rows, at least one, chosen by `seed`. Both parts keep the file's order, and point
 * into `numbers`, which the caller releases. */
bool ae_view_split(const ae_view *view, double share, uint64_t seed, ae_host_buffer *numbers, ae_subset *kept,
                   ae_subset *held_out, ae_error *error);

#endif
