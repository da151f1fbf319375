/* Tells identifiers, labels, dates and free text from the columns that are worth learning. */
#ifndef AE_DATA_GUESS_H
#define AE_DATA_GUESS_H

#include "data/dataset.h"

typedef struct {
    ae_role role;       /* AE_NUMBER for a column that is left to ae_schema_infer_roles */
    const char *reason; /* as in "it holds dates" */
} ae_guess;

/* Only a table's columns give anything to go by. */
ae_guess ae_guess_column(const ae_data *data, size_t column);

#endif
