/* Lists the OpenCL devices, with the engines and precisions that each offers. */
#ifndef AE_RUN_DEVICE_LIST_H
#define AE_RUN_DEVICE_LIST_H

#include "run/result.h"

bool ae_list_devices(ae_result **result, ae_error *error);

#endif
