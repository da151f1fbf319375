/* Trains as a config says, with checkpoints, and writes the run folder. Of several ranks, only the first
 * writes. */
#ifndef AE_RUN_TRAIN_H
#define AE_RUN_TRAIN_H

#include "run/result.h"

/* The arguments are those of ae_train. */
bool ae_train_in_folder(const ae_config *config, const char *folder, unsigned flags,
                        const ae_listener *listener, ae_result **result, ae_error *error);

#endif
