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
    snprintf(result.text, sizeof result.text, "%s  epoch %*d/%d", event->layer < 0 ? event->stage : stage,
             snprintf(NULL, 0, "%d", event->epochs), event->epoch, event->epochs);
    return result;
}

/* The bar and the time left are the stage's. */
static void draw_bar(progress *display, const ae_event *event, double seconds) {
    enum { CELLS = 20 };
    const double rows_done = (double)(event->epoch - 1) * (double)event->rows + (double)event->rows_done;
    const double share = rows_done / ((double)event->epochs * (double)event->rows);
    const long left = lround(seconds * (1 - share) / share);
    char cells[CELLS + 1] = "", line[160];
    for (int i = 0; i < CELLS; i++)
        cells[i] = i < share * CELLS ? '#' : '-';
    snprintf(line, sizeof line, "%s  [%s] %3.0f%%  %.0f rows/s  %ld:%02ld left", label_of(event).text, cells,
             100 * share, rows_done / seconds, left / 60, left % 60);
    /* A line that wrapped could not be drawn over. */
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fprintf(stderr, "\r%.*s\033[K", window.ws_col ? window.ws_col - 1 : 79, line);
    display->bar_showing = true;
}

static void print_epoch(const ae_event *event) {
    fprintf(stderr, "%s  train %.4g", label_of(event).text, event->train_error);
    if (!isnan(event->validation_error))
        fprintf(stderr, "  validation %.4g", event->validation_error);
    if (!isnan(event->test_error))
        fprintf(stderr, "  test %.4g", event->test_error);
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
    const double seconds = (event->epoch > 1 ? display->stage_seconds : 0) + event->seconds;
    if (event->kind == AE_EVENT_EPOCH) {
        display->stage_seconds = seconds;
        progress_clear(display);
        print_epoch(event);
    }
    if (display->terminal && (event->kind == AE_EVENT_PROGRESS || event->epoch < event->epochs))
        draw_bar(display, event, seconds);
    return 0;
}
