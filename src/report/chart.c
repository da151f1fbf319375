#include "report/chart.h"

#include <math.h>

#include "base/memory.h"

enum { LEFT = 52, RIGHT = 14, TOP = 10, BOTTOM = 40 };

typedef struct {
    double low, high, tick;
} axis;

typedef struct {
    int width, height;
    axis x, y;
} frame;

/* Ticks fall on 1, 2 or 5 times a power of ten, and are at least `finest` apart. */
static axis make_axis(double low, double high, double finest) {
    high = high > low ? high : low + 1;
    const double rough = (high - low) / 5, power = pow(10, floor(log10(rough))), lead = rough / power;
    const double tick = fmax(finest, power * (lead > 5 ? 10 : lead > 2 ? 5 : lead > 1 ? 2 : 1));
    return (axis){floor(low / tick) * tick, ceil(high / tick) * tick, tick};
}

static double x_of(const frame *box, double value) {
    return LEFT + (value - box->x.low) / (box->x.high - box->x.low) * (box->width - LEFT - RIGHT);
}

static double y_of(const frame *box, double value) {
    return box->height - BOTTOM -
           (value - box->y.low) / (box->y.high - box->y.low) * (box->height - TOP - BOTTOM);
}

static long tick_count(axis range) {
    return lround((range.high - range.low) / range.tick);
}

static void open_chart(FILE *stream, const frame *box, const char *x_name, const char *y_name) {
    fprintf(stream, "<svg viewBox='0 0 %d %d' role='img' aria-label='%s by %s'>", box->width, box->height,
            y_name, x_name);
    for (long i = 0; i <= tick_count(box->y); i++) {
        const double value = box->y.low + (double)i * box->y.tick, y = y_of(box, value);
        fprintf(stream,
                "<path class='grid' d='M%d %.1fH%d'/><text x='%d' y='%.1f' text-anchor='end'>%g</text>", LEFT,
                y, box->width - RIGHT, LEFT - 6, y + 4, value);
    }
    for (long i = 0; i <= tick_count(box->x); i++) {
        const double value = box->x.low + (double)i * box->x.tick;
        fprintf(stream, "<text x='%.1f' y='%d' text-anchor='middle'>%g</text>", x_of(box, value),
                box->height - BOTTOM + 17, value);
    }
    fprintf(stream, "<text x='%d' y='%d' text-anchor='middle'>%s</text>", (box->width + LEFT) / 2,
            box->height - 4, x_name);
    fprintf(stream, "<text transform='translate(11 %d)rotate(-90)' text-anchor='middle'>%s</text>",
            (box->height - BOTTOM + TOP) / 2, y_name);
}

static void draw_curve(FILE *stream, const frame *box, const ae_epoch *epochs, size_t count, ae_set set) {
    fprintf(stream, "<polyline class='%s' points='", ae_set_name(set));
    for (size_t i = 0; i < count; i++)
        if (isfinite(epochs[i].errors[set]))
            fprintf(stream, "%.1f,%.1f ", x_of(box, epochs[i].epoch), y_of(box, epochs[i].errors[set]));
    const ae_epoch *last = &epochs[count - 1];
    fprintf(stream, "'/><circle class='%s' r='3' cx='%.1f' cy='%.1f'><title>%.4g</title></circle>",
            ae_set_name(set), x_of(box, last->epoch), y_of(box, last->errors[set]), last->errors[set]);
}

void ae_chart_curves(FILE *stream, const ae_epoch *epochs, size_t count, double baseline) {
    double highest = isfinite(baseline) ? baseline : 0;
    for (size_t i = 0; i < count; i++)
        for (ae_set set = 0; set < AE_SET_COUNT; set++)
            highest = isfinite(epochs[i].errors[set]) ? fmax(highest, epochs[i].errors[set]) : highest;
    const frame box = {340, 210, make_axis(0, epochs[count - 1].epoch, 1), make_axis(0, highest, 0)};
    open_chart(stream, &box, "epoch", "error");
    if (isfinite(baseline))
        fprintf(stream, "<path class='pca' d='M%d %.1fH%d'/>", LEFT, y_of(&box, baseline), box.width - RIGHT);
    for (ae_set set = 0; set < AE_SET_COUNT; set++)
        if (isfinite(epochs[count - 1].errors[set]))
            draw_curve(stream, &box, epochs, count, set);
    fputs("</svg>", stream);
}

void ae_chart_histogram(FILE *stream, const float *errors, size_t count) {
    enum { BINS = 80 };
    size_t bins[BINS] = {0}, tallest = 0;
    double highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = isfinite(errors[i]) ? fmax(highest, errors[i]) : highest;
    frame box = {1040, 230, .x = make_axis(0, highest, 0)};
    const double bin_width = box.x.high / BINS;
    for (size_t i = 0; i < count; i++)
        if (!isnan(errors[i]))
            tallest = ae_max(tallest, ++bins[(size_t)fmin(errors[i] / bin_width, BINS - 1)]);
    box.y = make_axis(0, (double)tallest, 1);
    open_chart(stream, &box, "error", "rows");
    for (size_t i = 0; i < BINS; i++) {
        /* A bin with one row still shows. */
        const double start = (double)i * bin_width,
                     height = fmax(y_of(&box, 0) - y_of(&box, (double)bins[i]), 1.5);
        if (bins[i])
            fprintf(
                stream,
                "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f'><title>%.3g to %.3g: %zu</title></rect>",
                x_of(&box, start), y_of(&box, 0) - height, x_of(&box, bin_width) - LEFT - 1, height, start,
                start + bin_width, bins[i]);
    }
    fputs("</svg>", stream);
}

void ae_chart_points(FILE *stream, float (*points)[2], const unsigned char *groups, size_t count) {
    double low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY};
    for (size_t i = 0; i < 2 * count; i++) {
        low[i % 2] = fmin(low[i % 2], points[i / 2][i % 2]);
        high[i % 2] = fmax(high[i % 2], points[i / 2][i % 2]);
    }
    if (!isfinite(high[0] - low[0] + high[1] - low[1]))
        return;
    const frame box = {720, 520, make_axis(low[0], high[0], 0), make_axis(low[1], high[1], 0)};
    open_chart(stream, &box, "first direction", "second direction");
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "<circle class='g%d' cx='%.0f' cy='%.0f' r='3'/>", groups[i],
                x_of(&box, points[i][0]), y_of(&box, points[i][1]));
    fputs("</svg>", stream);
}
