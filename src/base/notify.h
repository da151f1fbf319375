/* Telling the caller's listener what is happening. Both fail with AE_CANCELLED if it asks to stop. */
#ifndef AE_BASE_NOTIFY_H
#define AE_BASE_NOTIFY_H

#include "base/error.h"

bool ae_notify(const ae_listener *listener, const ae_event *event, ae_error *error);
bool ae_say(const ae_listener *listener, ae_error *error, const char *format, ...) AE_PRINTF(3);

#endif
