/* Reads a file that has a label for each row of a data set, in the same order. */
#ifndef AE_DATA_LABEL_FILE_H
#define AE_DATA_LABEL_FILE_H

#include "data/dataset.h"

/* The labels are in its last column. */
ae_data *ae_labels_read(const char *path, const ae_data *data, ae_error *error);

#endif
