/* Tells the caller's listener what is happening. Each function fails with AE_CANCELLED if it asks to stop. */
#ifndef AE_BASE_NOTIFY_H
#define AE_BASE_NOTIFY_H

#include "base/error.h"

bool ae_notify(const ae_listener *listener, const ae_event *event, ae_error *error);
bool ae_say(const ae_listener *listener, ae_error *error, const char *format, ...) AE_PRINTF(3);

/* Tracks work that has no epochs. `started` is a time of ae_now. */
typedef struct {
    const ae_listener *listener;
    const char *stage;
    size_t all;
    double started;
} ae_progress;

bool ae_progress_tell(const ae_progress *progress, size_t done, ae_error *error);

static inline bool ae_cancel(ae_error *error) {
    return ae_fail(error, AE_CANCELLED, "stopped on request");
}

#endif
