#include "report/chart.h"

#include <math.h>

#include "base/memory.h"
#include "report/html.h"

enum { LEFT = 52, RIGHT = 14, TOP = 10, BOTTOM = 40 };

typedef struct {
    double low, high, tick; /* a horizontal axis whose tick is 0 gets no numbers */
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
    for (long i = 0; box->x.tick > 0 && i <= tick_count(box->x); i++) {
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

/* The threshold may be NaN. */
static void draw_histogram(FILE *stream, const float *values, size_t count, ae_score_range range,
                           const char *name) {
    enum { BINS = 80 };
    size_t bins[BINS] = {0}, tallest = 0;
    frame box = {1040, 230, .x = make_axis(range.lowest, range.highest, 0)};
    const double bin_width = (box.x.high - box.x.low) / BINS;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            tallest = ae_max(
                tallest,
                ++bins[(size_t)fmin((fmin(values[i], range.highest) - box.x.low) / bin_width, BINS - 1)]);
    box.y = make_axis(0, (double)tallest, 1);
    open_chart(stream, &box, name, "rows");
    for (size_t i = 0; i < BINS; i++) {
        /* A bin with one row still shows. */
        const double start = box.x.low + (double)i * bin_width,
                     height = fmax(y_of(&box, 0) - y_of(&box, (double)bins[i]), 1.5);
        if (bins[i])
            fprintf(stream,
                    "<rect%s x='%.1f' y='%.1f' width='%.1f' height='%.1f'><title>%.3g to %.3g: "
                    "%zu</title></rect>",
                    start + bin_width / 2 > range.threshold ? " class='flagged'" : "", x_of(&box, start),
                    y_of(&box, 0) - height, x_of(&box, box.x.low + bin_width) - LEFT - 1, height, start,
                    start + bin_width, bins[i]);
    }
    if (!isnan(range.threshold))
        fprintf(stream, "<path class='pca' d='M%.1f %dV%d'/>", x_of(&box, range.threshold), TOP,
                box.height - BOTTOM);
    fputs("</svg>", stream);
}

void ae_chart_histogram(FILE *stream, const float *errors, size_t count) {
    double highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = isfinite(errors[i]) ? fmax(highest, errors[i]) : highest;
    draw_histogram(stream, errors, count, (ae_score_range){0, highest, NAN}, "error");
}

void ae_chart_scores(FILE *stream, const float *scores, size_t count, ae_score_range range) {
    draw_histogram(stream, scores, count, range, "score");
}

static void draw_marks(FILE *stream, const frame *box, size_t count, const ae_phrase *times) {
    for (size_t i = 0; i < AE_TIME_MARKS; i++) {
        const size_t row = ae_row_of_mark(i, count);
        fprintf(stream, "<text x='%.1f' y='%d' text-anchor='%s'>", x_of(box, (double)row),
                box->height - BOTTOM + 17,
                !i                       ? "start"
                : i + 1 == AE_TIME_MARKS ? "end"
                                         : "middle");
        if (*times[i].text)
            ae_html_text(stream, times[i].text);
        else
            fprintf(stream, "%zu", row);
        fputs("</text>", stream);
    }
}

/* Where rows share a point, it shows the highest of them, so that no anomaly is lost. */
void ae_chart_series(FILE *stream, const float *scores, size_t count, ae_score_range range,
                     const ae_phrase *times) {
    enum { POINTS = 1000 };
    const frame box = {
        1040, 300, {0, fmax((double)count - 1, 1), 0}, make_axis(range.lowest, range.highest, 0)};
    const size_t stride = ae_divide_up(count, POINTS);
    double highest[POINTS];
    for (size_t i = 0; i < count; i++)
        highest[i / stride] = i % stride ? fmax(highest[i / stride], scores[i]) : scores[i];
    open_chart(stream, &box, *times->text ? "time" : "row", "score");
    draw_marks(stream, &box, count, times);
    fprintf(stream, "<path class='pca' d='M%d %.1fH%d'/><polyline class='train thin' points='", LEFT,
            y_of(&box, range.threshold), box.width - RIGHT);
    for (size_t i = 0; i < count; i += stride)
        if (!isnan(highest[i / stride]))
            fprintf(stream, "%.1f,%.1f ", x_of(&box, (double)i),
                    y_of(&box, fmin(highest[i / stride], range.highest)));
    fputs("'/>", stream);
    for (size_t i = 0; i < count; i += stride)
        if ((float)highest[i / stride] > (float)range.threshold)
            fprintf(stream,
                    "<circle class='flagged' r='2.5' cx='%.1f' cy='%.1f'><title>near row %zu: "
                    "%.3g</title></circle>",
                    x_of(&box, (double)i), y_of(&box, fmin(highest[i / stride], range.highest)), i,
                    highest[i / stride]);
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
