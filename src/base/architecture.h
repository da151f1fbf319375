/* The shape of an unrolled autoencoder, which the device's network and the model file share. */
#ifndef AE_BASE_ARCHITECTURE_H
#define AE_BASE_ARCHITECTURE_H

#include <stddef.h>

#include "base/limits.h"

/* Binary units are logistic units whose output is rounded at 0.5. */
typedef enum { AE_UNITS_LINEAR, AE_UNITS_LOGISTIC, AE_UNITS_BINARY, AE_UNITS_COUNT } ae_units;

/* Layer N maps widths[N] inputs to widths[N + 1] outputs. The first half of the layers is the encoder. */
typedef struct {
    size_t layers;
    size_t widths[AE_MAX_LAYERS + 1];
    ae_units units[AE_MAX_LAYERS];
} ae_architecture;

/* Height and width are 0 if rows are not pictures. Channels vary fastest. */
typedef struct {
    size_t height, width, channels;
} ae_image_shape;

/* Saturates at SIZE_MAX. */
size_t ae_image_values(ae_image_shape shape);

/* Mirrors an encoder of `depth` layers. All layers but the code and the output are logistic. */
ae_architecture ae_architecture_mirror(size_t inputs, const size_t *encoder, size_t depth, ae_units code,
                                       ae_units output);

static inline size_t ae_code_width(const ae_architecture *shape) {
    return shape->widths[shape->layers / 2];
}

size_t ae_weight_count(const ae_architecture *shape);
const char *ae_units_name(ae_units units);

/* The widths as "784-1000-30-1000-784". */
typedef struct {
    char text[8 * (AE_MAX_LAYERS + 1) + 1];
} ae_architecture_text;

ae_architecture_text ae_architecture_describe(const ae_architecture *shape);

#endif
