/* The checks that refuse a call on a model before any work is done. */
#ifndef AE_INFER_PRECONDITIONS_H
#define AE_INFER_PRECONDITIONS_H

#include "config/config.h"
#include "data/dataset.h"
#include "store/model.h"

/* Refuses apply.refine. `subject` goes before "of unrefined codes". */
bool ae_check_unrefined(const ae_config *config, const char *subject, ae_error *error);

/* Refuses a classifier. */
bool ae_check_decoder(const ae_model *model, ae_error *error);

/* Refuses all but a classifier. */
bool ae_check_classifier(const ae_model *model, ae_error *error);

/* Always fails. In the message, `subject` goes before the row's number and `consequence` after "has a gap,
 * and". */
bool ae_refuse_gap(const ae_data *data, const char *subject, size_t row, const char *consequence,
                   ae_error *error);

/* Refuses an output that is also an input, or a file of the model's run. `path` and `data` may be NULL. */
bool ae_check_output(const char *path, const ae_model *model, const ae_data *data, ae_error *error);

#endif
