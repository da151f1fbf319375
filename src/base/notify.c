#include "base/notify.h"

#include <stdarg.h>
#include <stdio.h>

bool ae_notify(const ae_listener *listener, const ae_event *event, ae_error *error) {
    if (listener && listener->notify && listener->notify(event, listener->user) != 0)
        return ae_fail(error, AE_CANCELLED, "stopped on request");
    return true;
}

bool ae_say(const ae_listener *listener, ae_error *error, const char *format, ...) {
    char text[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return ae_notify(listener, &(ae_event){.kind = AE_EVENT_MESSAGE, .text = text}, error);
}
