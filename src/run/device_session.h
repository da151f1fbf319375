/* Opens the device that the [device] keys choose, in the background, for a run or a predictor. */
#ifndef AE_RUN_DEVICE_SESSION_H
#define AE_RUN_DEVICE_SESSION_H

#include "config/config.h"
#include "engine/compute.h"

typedef struct {
    const ae_config *config;
    ae_compute compute;
    const char *advice; /* about a GPU that was passed over, or NULL */
    pthread_t thread;
    bool opening, opened;
    ae_error failure;
} ae_device_session;

/* Starts opening the device on another thread: a driver takes about as long to wake as MNIST does to load. */
void ae_device_session_start(ae_device_session *session, const ae_config *config);

/* Waits for the device, and tells the listener which it is. `training` adds the training precision. */
bool ae_device_session_ready(ae_device_session *session, bool training, const ae_listener *listener,
                             ae_error *error);

/* Tells the listener the profile, if there is one, and releases the device. The session may be zeroed. */
void ae_device_session_close(ae_device_session *session, const ae_listener *listener);

#endif
