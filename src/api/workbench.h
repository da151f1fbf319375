/* The device of one public call, opened as the [device] keys say. */
#ifndef AE_API_WORKBENCH_H
#define AE_API_WORKBENCH_H

#include "config/config.h"
#include "ops/compute.h"

typedef struct {
    const ae_config *config;
    ae_compute compute;
    const char *advice; /* about a GPU that was passed over, or NULL */
    pthread_t thread;
    bool opening, opened;
    ae_error failure;
} ae_workbench;

/* Starts opening the device on another thread: a driver takes about as long to wake as MNIST does to load. */
void ae_workbench_start(ae_workbench *bench, const ae_config *config);

/* Waits for the device, and tells the listener which it is. `training` adds the training precision. */
bool ae_workbench_ready(ae_workbench *bench, bool training, const ae_listener *listener, ae_error *error);

/* Tells the listener the profile, if there is one, and releases the device. Accepts a zeroed workbench. */
void ae_workbench_close(ae_workbench *bench, const ae_listener *listener);

#endif
