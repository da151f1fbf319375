/* Cuts random square patches from pictures, as a data set of their own. */
#ifndef AE_DATA_PATCHES_H
#define AE_DATA_PATCHES_H

#include "base/random.h"
#include "data/dataset.h"

typedef struct {
    ae_image_shape whole; /* of the pictures; zeroed for their own */
    size_t side, count;   /* for each picture */
    ae_stream stream;
} ae_patching;

ae_data *ae_cut_patches(const ae_data *pictures, ae_patching how, ae_error *error);

#endif
