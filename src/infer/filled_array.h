/* What `impute` gives with apply.details, for a caller that puts the fillings into a table of its own. */
#ifndef AE_INFER_FILLED_ARRAY_H
#define AE_INFER_FILLED_ARRAY_H

#include "data/spelling.h"
#include "data/view.h"

/* Starts zeroed, but for the first three fields. */
typedef struct {
    const ae_view *view;
    const ae_spelling *spellings; /* of the schema's columns */
    bool rounds;

    ae_tensor array; /* each row's features, and then for each of the schema's columns 1 if it was filled */
    json_t *texts;   /* for each column of numbers that came as words, its fillings in order; else null */
    size_t written;
} ae_filled_array;

/* Clear it even if this fails. */
bool ae_filled_array_start(ae_filled_array *self, size_t rows, ae_error *error);
void ae_filled_array_clear(ae_filled_array *self);

/* Takes the next row, as ae_filled_table_row does. */
bool ae_filled_array_row(ae_filled_array *self, const double *given, const double *filled, ae_error *error);

#endif
