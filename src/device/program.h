/* Building OpenCL programs from embedded sources. A program is built once a process and cached on disk. */
#ifndef AE_DEVICE_PROGRAM_H
#define AE_DEVICE_PROGRAM_H

#include "device/device.h"

/* `files` names embedded sources, which are joined in order, and ends with NULL. `options` holds the
 * defines. The device owns the program. A failed build gives the compiler's log as its message. */
cl_program ae_program_get(ae_device *device, const char *const *files, const char *options, ae_error *error);

#endif
