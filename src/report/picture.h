/* Draws rows of numbers as pictures inside a page. */
#ifndef AE_REPORT_PICTURE_H
#define AE_REPORT_PICTURE_H

#include <stdio.h>

#include "base/error.h"
#include "spec/architecture.h"

/* Grey or colour from `low` to `high`; or, if `diverging`, blue through white at the middle to red. */
typedef struct {
    float low, high;
    bool diverging;
} ae_palette;

/* Gives a palette that runs from the lowest value to the highest. */
ae_palette ae_palette_of(const float *values, size_t count);

/* Writes an <img> with the picture inside it. `values` has an element for each pixel and channel. */
bool ae_picture_write(FILE *stream, const float *values, ae_image_shape shape, ae_palette palette,
                      const char *description, ae_error *error);

#endif
