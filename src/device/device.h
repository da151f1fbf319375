/* The library's one piece of global state: a context for each device, with the programs built for it.
 * CLBlast caches programs by context for the whole process, so contexts must live that long too. */
#ifndef AE_DEVICE_DEVICE_H
#define AE_DEVICE_DEVICE_H

#include <pthread.h>

#include "device/discover.h"

typedef struct ae_built_program {
    char *source;
    pthread_mutex_t lock; /* is held while the program is built */
    cl_program program;   /* NULL until a build has succeeded */
    struct ae_built_program *next;
} ae_built_program;

typedef struct ae_device {
    ae_device_info info;
    cl_context context;
    pthread_mutex_t lock; /* guards the fields below */
    ae_built_program *programs;
    bool clblast_tuned;
    struct ae_device *next;
} ae_device;

/* The shared context of a device, made on first use. */
ae_device *ae_device_open(const ae_device_info *info, ae_error *error);

/* Releases every context. */
void ae_device_close_all(void);

#endif
