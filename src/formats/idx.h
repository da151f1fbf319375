/* IDX, the format of MNIST: plain or gzip, with any element type. */
#ifndef AE_FORMATS_IDX_H
#define AE_FORMATS_IDX_H

#include "base/tensor.h"

/* The caller frees tensor->data. The first axis counts rows. */
bool ae_idx_read(const char *path, ae_tensor *tensor, ae_error *error);

#endif
