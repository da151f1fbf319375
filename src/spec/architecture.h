/* The shape of an unrolled network, which the device's network and the model file share. */
#ifndef AE_SPEC_ARCHITECTURE_H
#define AE_SPEC_ARCHITECTURE_H

#include <stdbool.h>
#include <stddef.h>

#include "spec/limits.h"
#include "spec/units.h"

/* What the layers after the encoder are for. */
typedef enum { AE_RECONSTRUCT, AE_CLASSIFY, AE_TASK_COUNT } ae_task;

/* Layer N maps widths[N] inputs to widths[N + 1] outputs. The encoder comes first. After it comes either a
 * decoder of as many layers, or a classifier's head, which is one layer of softmax units. */
typedef struct {
    size_t layers;
    size_t widths[AE_MAX_LAYERS + 1];
    ae_units units[AE_MAX_LAYERS];
    ae_units input; /* those that model the data, and so a decoder's last */
    size_t encoder_layers;
    ae_task task;
    /* The last layer of each half also has weights on that half's input. */
    bool shortcut;
    size_t active;                  /* the most units of a top-k code that are not 0 */
    bool learns_variance;           /* the first RBM's Gaussian visible units have deviations of their own */
    size_t batches;                 /* in training, the decoder is told which of these a row is from; or 0 */
    const struct ae_schema *schema; /* whose columns are the groups of AE_UNITS_GROUPS */
} ae_architecture;

/* Height and width are 0 if rows are not pictures. Channels vary fastest. */
typedef struct {
    size_t height, width, channels;
} ae_image_shape;

/* Saturates at SIZE_MAX. */
size_t ae_image_values(ae_image_shape shape);

typedef struct {
    ae_units input, hidden, code;
} ae_unit_choice;

/* Mirrors an encoder of `depth` layers. */
ae_architecture ae_architecture_mirror(size_t inputs, const size_t *encoder, size_t depth,
                                       ae_unit_choice units);

/* Puts a head in place of whatever follows the encoder. */
void ae_architecture_classify(ae_architecture *shape, size_t classes);

static inline bool ae_classifies(const ae_architecture *shape) {
    return shape->task == AE_CLASSIFY;
}

/* The encoder's layers. */
static inline size_t ae_depth(const ae_architecture *shape) {
    return shape->encoder_layers;
}

static inline size_t ae_code_width(const ae_architecture *shape) {
    return shape->widths[ae_depth(shape)];
}

static inline ae_units ae_code_units(const ae_architecture *shape) {
    return shape->units[ae_depth(shape) - 1];
}

static inline bool ae_can_be_pretrained(const ae_architecture *shape) {
    return !shape->active && !ae_are_counts(shape->input);
}

/* As many numbers as a code may have that are not 0. */
static inline size_t ae_code_size(const ae_architecture *shape) {
    return shape->active ? shape->active : ae_code_width(shape);
}

/* The units that a layer reads. */
static inline ae_units ae_units_below(const ae_architecture *shape, size_t layer) {
    return layer ? shape->units[layer - 1] : shape->input;
}

static inline bool ae_has_shortcut(const ae_architecture *shape, size_t layer) {
    return shape->shortcut &&
           (layer + 1 == ae_depth(shape) || (layer + 1 == shape->layers && !ae_classifies(shape)));
}

/* The first layer of the half that holds `layer`. */
static inline size_t ae_half_start(const ae_architecture *shape, size_t layer) {
    return layer < ae_depth(shape) ? 0 : ae_depth(shape);
}

size_t ae_weight_count(const ae_architecture *shape);

/* As a model file spells it. */
const char *ae_task_name(ae_task task);

/* The widths as "784-1000-30-1000-784". */
typedef struct {
    char text[8 * (AE_MAX_LAYERS + 1) + 1];
} ae_architecture_text;

ae_architecture_text ae_architecture_describe(const ae_architecture *shape);

/* What the names of a layer's tensors start with: "layers.N" or "head". */
ae_architecture_text ae_layer_name(const ae_architecture *shape, size_t layer);

#endif
