/* Picks out some rows for the report, with all that it shows of them. */
#ifndef AE_RUN_EXAMPLE_ROWS_H
#define AE_RUN_EXAMPLE_ROWS_H

#include "model/pass.h"
#include "report/contents.h"
#include "run/inputs.h"

typedef struct {
    const ae_model *model;
    ae_layer_span encoder;
    ae_layer_span network, baseline; /* both reconstruct; one that is absent has no layers */
    ae_subset shown;
    const ae_rows *rows;   /* of the shown set */
    const ae_view *labels; /* a file of them; zeroed if there is none */
    const float *row_errors;
} ae_evaluation_context;

/* `places` index the shown set. Clear the example rows even if this fails. */
bool ae_example_rows_fill(const ae_evaluation_context *context, const size_t *places, size_t count,
                          ae_example_rows *examples, ae_error *error);
void ae_example_rows_clear(ae_example_rows *examples);

/* Fills in the evaluation's map of codes, and its example rows of nearest neighbours. */
bool ae_map_codes(const ae_evaluation_context *context, ae_evaluation *evaluation, ae_error *error);

/* If the map's rows have labels, replaces `count` places with those of rows that take the labels in turn. */
void ae_spread_over_labels(const ae_code_map *map, size_t *places, size_t count);

#endif
