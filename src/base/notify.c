#include "base/notify.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/clock.h"

bool ae_notify(const ae_listener *listener, const ae_event *event, ae_error *error) {
    return !listener || !listener->notify || listener->notify(event, listener->user) == 0 || ae_cancel(error);
}

bool ae_say(const ae_listener *listener, ae_error *error, const char *format, ...) {
    char text[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return ae_notify(listener, &(ae_event){.kind = AE_EVENT_MESSAGE, .text = text}, error);
}

bool ae_progress_tell(const ae_progress *progress, size_t done, ae_error *error) {
    return ae_notify(progress->listener,
                     &(ae_event){.kind = AE_EVENT_PROGRESS,
                                 .stage = progress->stage,
                                 .layer = -1,
                                 .rows_done = done,
                                 .rows = progress->all,
                                 .train_error = NAN,
                                 .validation_error = NAN,
                                 .test_error = NAN,
                                 .seconds = ae_now() - progress->started},
                     error);
}
