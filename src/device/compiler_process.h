/* Compiling in a second process. NVIDIA's driver compiles one program at a time in a process, whatever the
 * threads and contexts, so that is the only way to have two side by side. The process is a copy of the
 * executable, which must have agreed to that: a host such as Python never has. It gives its result through
 * the disk cache, so its failure costs only time. */
#ifndef AE_DEVICE_COMPILER_PROCESS_H
#define AE_DEVICE_COMPILER_PROCESS_H

#include "device/discover.h"

/* What such a process is asked for. */
typedef struct {
    const char *device; /* as device.select names it */
    const char *options;
    const char *source_path;
} ae_compile_request;

/* Says whether these are the arguments of such a process, and fills in the request if so. Else it notes that
 * the executable may be started as one. */
bool ae_compiler_process_enter(int argc, char *const *argv, ae_compile_request *request);

bool ae_compiler_process_is_allowed(void);

/* Runs one, if that is allowed, and waits for it. */
void ae_compiler_process_run(const ae_device_info *device, const char *source, const char *options);

#endif
