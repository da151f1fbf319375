/* Trains a model on a data set that the caller has opened, and writes no file. */
#ifndef AE_RUN_FIT_H
#define AE_RUN_FIT_H

#include "run/result.h"

/* The arguments are those of ae_fit. */
bool ae_fit_model(const ae_config *config, const ae_data *rows, const ae_data *labels, unsigned flags,
                  const ae_listener *listener, ae_model **model, ae_result **result, ae_error *error);

#endif
