/* Events on standard error: a bar with rate and time left on a terminal, and plain lines anywhere else. */
#ifndef AE_CLI_PROGRESS_H
#define AE_CLI_PROGRESS_H

#include <stdbool.h>

#include "aetrain.h"

typedef struct {
    bool terminal, quiet, bar_showing;
    const char *stage; /* that the rest is about */
    int layer;
    double rows_before;    /* that the stage had done at its first event, since it may have been resumed */
    double seconds;        /* since then, in finished epochs */
    double printed, drawn; /* those seconds at the last line, and at the last bar */
} progress;

progress progress_start(bool quiet);

/* An ae_listener's function, with a `progress` as its user data. */
int progress_notify(const ae_event *event, void *user);

/* Takes the bar off the screen. */
void progress_clear(progress *display);

#endif
