/* Building OpenCL programs from embedded sources. A program is built once a process and cached on disk.
 * Threads and processes build different programs side by side, and wait for each other if they want the same
 * one. */
#ifndef AE_DEVICE_PROGRAM_H
#define AE_DEVICE_PROGRAM_H

#include "device/compiler_process.h"
#include "device/device.h"

/* `files` names embedded sources, which are joined in order, and ends with NULL. `options` holds the
 * defines. The device owns the program. A failed build gives the compiler's log as its message. With
 * `apart`, only a compiler process may compile it, and after a failure another call can try again. */
cl_program ae_program_get(ae_device *device, const char *const *files, const char *options, bool apart,
                          ae_error *error);

/* The work of a compiler process: builds a program into the disk cache. */
bool ae_program_serve(const ae_compile_request *request, ae_error *error);

#endif
