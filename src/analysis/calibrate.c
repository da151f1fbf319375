#include "analysis/calibrate.h"

#include <math.h>

/* Welford's method. */
static bool add_rows(void *user, size_t first, size_t count, size_t width, const float *outputs,
                     ae_error *error) {
    (void)error;
    double *means = user, *squares = means + width;
    for (size_t row = first; row < first + count; row++, outputs += width)
        for (size_t j = 0; j < width; j++) {
            const double deviation = outputs[j] - means[j];
            means[j] += deviation / (double)(row + 1);
            squares[j] += deviation * (outputs[j] - means[j]);
        }
    return true;
}

bool ae_span_moments(ae_layer_span span, const ae_rows *rows, double *moments, ae_error *error) {
    const size_t width = span.layers[span.count - 1].bias.columns;
    if (!ae_span_each(span, rows, ae_sink_to_host, &(ae_host_sink){add_rows, moments}, error))
        return false;
    for (size_t j = width; j < 2 * width; j++)
        moments[j] = sqrt(moments[j] / (double)rows->count);
    return true;
}
