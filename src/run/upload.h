/* Checks a set of rows against a model, and gives it to the device with the model's scaling. */
#ifndef AE_RUN_UPLOAD_H
#define AE_RUN_UPLOAD_H

#include "data/scaled_data.h"
#include "engine/rows.h"
#include "store/model.h"

/* Refuses values too large to train on, and counts that are all 0, on which every model has the error 0.
 * `which` is as below. */
bool ae_check_training_range(const ae_scaled_data *scaled, const ae_model *model, const char *which,
                             ae_error *error);

/* Tells the listener of gaps, of unseen categories, of values that are cut off, and of those that logistic
 * units do not expect. `which` is a word for the set, with a space after it, or "". */
bool ae_check_rows(const ae_scaled_data *scaled, const ae_model *model, const char *which,
                   const ae_listener *listener, ae_error *error);

/* The same for the values alone. */
bool ae_check_range(const ae_scaled_data *scaled, const ae_model *model, const char *which,
                    const ae_listener *listener, ae_error *error);

/* True only if ae_check_rows would have nothing to say about rows of this range. */
bool ae_range_is_usual(const ae_model *model, ae_scaled_range range);

/* Makes rows for the device, with the model's scaling. The caller destroys them, even on failure. */
bool ae_upload_rows(ae_scaled_data *scaled, const ae_model *model, ae_compute *compute, ae_rows *rows,
                    ae_error *error);

/* Fails if a value is negative; or is a gap, where the output has to model the counts. */
bool ae_check_counts(const ae_scaled_data *scaled, bool modelled, ae_error *error);

#endif
