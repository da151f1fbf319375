/* The shape of a model's masked networks. Each is a small network that sees an input with some cells hidden,
 * and gives a distribution for every cell: a Gaussian for a number, and a softmax for a category.
 *
 * A number enters as its scaled value, as a flag that it is shown, and as a ramp between each pair of
 * neighbouring knots, which lets one layer bend anywhere along it. A category enters one-hot. A hidden cell
 * is all zeros. */
#ifndef AE_SPEC_MASKED_H
#define AE_SPEC_MASKED_H

#include "base/tensor.h"
#include "spec/schema.h"

/* Two layers of rectified units, and then three heads that all read the second. A head with no width is left
 * out. */
typedef enum {
    AE_FIRST_HIDDEN,
    AE_SECOND_HIDDEN,
    AE_MEANS,
    AE_DEVIATIONS,
    AE_LOGITS,
    AE_MASKED_LAYERS
} ae_masked_layer;

/* A deviation is the softplus of its output, plus this. */
#define AE_LEAST_DEVIATION 0.05F

/* The rows of `ramps`. An input unit is (feature - centre) * gain, cut off at the limit on both sides. */
enum { AE_RAMP_CENTRE, AE_RAMP_GAIN, AE_RAMP_LIMIT, AE_RAMP_FIELDS };

/* An input column, in one row of a window. */
typedef struct {
    size_t column;         /* the schema's */
    size_t feature, width; /* within the input */
    size_t output;         /* its place among the means and deviations, or that of its first logit */
    bool is_category;
} ae_masked_cell;

/* Zeroed means "no masked networks". */
typedef struct {
    size_t members;
    size_t width; /* of an input, in features */
    size_t inputs, outputs[AE_MASKED_LAYERS];
    size_t cell_count, categories;
    ae_masked_cell *cells;
    uint32_t *features; /* that each input unit reads */
    float *ramps;       /* [AE_RAMP_FIELDS, inputs] */
} ae_masked_shape;

/* `knots` is float32 [the schema's features, 2 or more], and rises from each feature's lowest scaled value to
 * its highest. Clear the shape even if this fails. */
bool ae_masked_shape_create(ae_masked_shape *shape, const ae_schema *schema, size_t members, size_t units,
                            const ae_tensor *knots, ae_error *error);
void ae_masked_shape_clear(ae_masked_shape *shape);

static inline size_t ae_masked_layer_inputs(const ae_masked_shape *shape, ae_masked_layer layer) {
    return layer == AE_FIRST_HIDDEN ? shape->inputs : shape->outputs[AE_FIRST_HIDDEN];
}

/* What the names of a layer's tensors start with, as in "masked.0.means". */
ae_phrase ae_masked_layer_name(size_t member, ae_masked_layer layer);

/* Rows are dealt into folds, and member N is never trained on fold N. A lone member holds out a tenth. */
enum { AE_NO_FOLD = 255 };

static inline size_t ae_masked_folds(const ae_masked_shape *shape) {
    return shape->members > 1 ? shape->members : 10;
}

/* To score a row, cell N is hidden in pass N modulo this. */
static inline size_t ae_masked_passes(const ae_masked_shape *shape) {
    return shape->cell_count < 8 ? shape->cell_count : 8;
}

/* A score adds up these: how unlikely the row's cells are, each given the others; its distance from a near
 * training row; and that from a far one, which shows up anomalies that have come in groups. */
typedef enum { AE_SURPRISE, AE_NEAR_DISTANCE, AE_FAR_DISTANCE, AE_SCORE_TERMS } ae_score_term;

/* The near row is the second nearest of all that a model keeps. The far one is sought among the first few of
 * them, and has one in twenty of those nearer than itself. */
enum { AE_NEAR_RANK = 2, AE_FAR_CANDIDATES = 512, AE_CANDIDATES_A_FAR_RANK = 20 };

static inline size_t ae_far_rank(size_t candidates) {
    return candidates / AE_CANDIDATES_A_FAR_RANK + 1;
}

/* What a model keeps for its scores. These point into its tensors. */
typedef struct {
    size_t neighbour_count, seen_count;
    float *neighbours;        /* [neighbour_count, width]: scaled training rows, with their gaps filled */
    uint8_t *neighbour_folds; /* of each */
    uint32_t *fingerprints; /* [seen_count], rising: the upper halves of those of the rows that have a fold */
    uint8_t *folds;         /* of each */
    double *usual_surprises;   /* of a cell, for each of the schema's columns */
    double *centres, *spreads; /* of each term, on rows that were held out */
} ae_score_basis;

/* Turns each category that training never saw, which is all zeros, into a gap. Unless `columns` is NULL, it
 * sets the flag of that cell's column there. */
void ae_masked_hide_unseen(const ae_masked_shape *shape, float *input, bool *columns);

#endif
