/* Inspects a data file, and writes a config that suits it. */
#ifndef AE_RUN_INIT_H
#define AE_RUN_INIT_H

#include "run/result.h"

/* The arguments are those of ae_init. */
bool ae_init_config(const ae_config *config, const char *data_path, const char *config_path, unsigned flags,
                    const ae_listener *listener, ae_result **result, ae_error *error);

#endif
