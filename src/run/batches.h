/* The batches of a training file: groups of rows, such as the days or the labs of an experiment, whose
 * differences the code should leave out. The decoder is told each row's batch, so the code need not carry it.
 */
#ifndef AE_RUN_BATCHES_H
#define AE_RUN_BATCHES_H

#include "config/config.h"
#include "data/classes.h"

static inline bool ae_wants_batches(const ae_config *config) {
    return !ae_config_is_default(config, AE_KEY_BATCH) || !ae_config_is_default(config, AE_KEY_TRAIN_BATCHES);
}

/* Reads them from data.batch or data.train_batches. Clear the labelling even if this fails. */
bool ae_batches_read(ae_labelling *labelling, const ae_data *data, const ae_config *config, ae_error *error);

/* Returns a new array with each batch's share of the rows that have one. */
float *ae_batch_shares(const ae_host_buffer *numbers, size_t batches, ae_error *error);

#endif
