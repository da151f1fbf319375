/* Checks every kernel against the host, on every engine and precision that a device has. */
#ifndef AE_RUN_KERNEL_CHECK_H
#define AE_RUN_KERNEL_CHECK_H

#include "run/result.h"

bool ae_check_kernels(const ae_config *config, const ae_listener *listener, ae_result **result,
                      ae_error *error);

#endif
