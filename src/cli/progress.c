#include "cli/progress.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

progress progress_start(bool quiet) {
    const char *terminal = getenv("TERM");
    return (progress){.terminal = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0),
                      .quiet = quiet};
}

void progress_clear(progress *display) {
    if (display->bar_showing)
        fputs("\r\033[K", stderr);
    display->bar_showing = false;
}

typedef struct {
    char text[64];
} label;

static label label_of(const ae_event *event) {
    label result;
    char stage[24];
    snprintf(stage, sizeof stage, "%s %d", event->stage, event->layer);
    if (!event->epochs)
        snprintf(result.text, sizeof result.text, "%s", event->stage);
    else
        snprintf(result.text, sizeof result.text, "%s  epoch %*d/%d", event->layer < 0 ? event->stage : stage,
                 snprintf(NULL, 0, "%d", event->epochs), event->epoch, event->epochs);
    return result;
}

static double rows_done_in_stage(const ae_event *event) {
    return fmax(event->epoch - 1, 0) * (double)event->rows + (double)event->rows_done;
}

/* The bar and the time left are the stage's. */
static void draw_bar(progress *display, const ae_event *event, double seconds) {
    enum { CELLS = 20 };
    const double done = rows_done_in_stage(event), all = fmax(event->epochs, 1) * (double)event->rows;
    const double share = done / all, rate = (done - display->rows_before) / seconds;
    const long left = lround((all - done) / rate);
    char cells[CELLS + 1] = "", speed[32] = "", line[160];
    for (int i = 0; i < CELLS; i++)
        cells[i] = i < share * CELLS ? '#' : '-';
    if (event->epochs)
        snprintf(speed, sizeof speed, "%.0f rows/s  ", rate);
    snprintf(line, sizeof line, "%s  [%s] %3.0f%%  %s%ld:%02ld left", label_of(event).text, cells,
             100 * share, speed, left / 60, left % 60);
    /* A line that wrapped could not be drawn over. */
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fprintf(stderr, "\r%.*s\033[K", window.ws_col ? window.ws_col - 1 : 79, line);
    display->bar_showing = true;
    display->drawn = seconds;
}

static void print_epoch(const ae_event *event) {
    fprintf(stderr, "%s  train %.4g", label_of(event).text, event->train_error);
    if (!isnan(event->validation_error))
        fprintf(stderr, "  validation %.4g", event->validation_error);
    if (!isnan(event->test_error))
        fprintf(stderr, "  test %.4g", event->test_error);
    if (!isnan(event->pseudo_likelihood))
        fprintf(stderr, "  pseudo-likelihood %.4g", event->pseudo_likelihood);
    fprintf(stderr, "  %.*f s\n", event->seconds < 1 ? 3 : 1, event->seconds);
}

int progress_notify(const ae_event *event, void *user) {
    progress *display = user;
    if (display->quiet && event->kind != AE_EVENT_PROFILE)
        return 0;
    if (event->text) {
        progress_clear(display);
        fprintf(stderr, "%s\n", event->text);
        return 0;
    }
    if (event->layer != display->layer || event->stage != display->stage) {
        *display = (progress){display->terminal,
                              display->quiet,
                              display->bar_showing,
                              event->stage,
                              event->layer,
                              rows_done_in_stage(event),
                              -event->seconds,
                              0,
                              0};
    }
    const double seconds = display->seconds + event->seconds;
    const bool ends = event->kind == AE_EVENT_EPOCH && event->epoch == event->epochs;
    if (event->kind == AE_EVENT_EPOCH)
        display->seconds = seconds;
    /* Of hundreds of quick epochs, only some get a line. */
    if (ends ||
        (event->kind == AE_EVENT_EPOCH && (event->epochs <= 50 || event->epoch % (event->epochs / 10) == 0 ||
                                           seconds - display->printed >= 1))) {
        display->printed = seconds;
        progress_clear(display);
        print_epoch(event);
    }
    /* Until something is done, there is no rate to give the time left. */
    if (display->terminal && !ends && seconds > 0 && rows_done_in_stage(event) > display->rows_before &&
        (!display->bar_showing || seconds - display->drawn >= 0.05))
        draw_bar(display, event, seconds);
    return 0;
}
