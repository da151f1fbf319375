/* Tells identifiers, labels, times and free text from the columns that are worth learning, and codes from
 * measurements, by their values and their names. */
#ifndef AE_DATA_GUESS_H
#define AE_DATA_GUESS_H

#include "data/content.h"

typedef struct {
    ae_role role;
    char reason[200]; /* as in "it holds dates"; or "" for a column that is left to ae_schema_infer_roles */
    bool coarse;      /* a time that should give way to a finer one */
    bool is_fillable; /* a label whose name would suit any column, and which has gaps that a user may want
                         filled */
} ae_guess;

/* `refused` has a bit for each role that the column must not get. */
ae_guess ae_guess_column(const ae_contents *contents, const ae_content *content, size_t column,
                         unsigned refused);

/* Finds a table of pixels with a square picture in each row. `schema` says which columns are set aside. Gives
 * the picture's side, or 0; and a column that must be its label, or SIZE_MAX. */
size_t ae_guess_picture(const ae_contents *contents, const ae_schema *schema, size_t *label);

#endif
