#include "analysis/shortcut.h"

#include <math.h>

#include "analysis/calibrate.h"
#include "analysis/pca.h"
#include "base/memory.h"

/* Arrays with a row for each unit of the code. Those past the components are zero. */
typedef struct {
    float *directions, *scaled, *code_bias, *means;
    double *moments; /* the components' means, and then their deviations */
} components;

/* Hidden layers learn best from a code whose units have about the same spread. A power of two gives them
 * that, and changes no bit of the output. A weak component is not blown up without bound. */
static float spread_of(const double *deviations, size_t component) {
    const double deviation = fmax(deviations[component], 0.01 * deviations[0]);
    return deviation > 0 ? (float)exp2(round(log2(deviation))) : 1;
}

/* Units that give chances cannot start as PCA, and start as its chances turned into logits to the first
 * order. */
static void start_groups(const ae_groups *groups, components *pca, size_t count) {
    const float SLOPE = 4;
    for (size_t j = 0; j < groups->units; j++) {
        if (groups->host_kinds[j] == AE_GAUSSIAN_UNIT)
            continue;
        const float mean = fminf(fmaxf(pca->means[j], 1e-3F), 1 - 1e-3F);
        pca->means[j] = logf(groups->host_kinds[j] > 0 ? mean : mean / (1 - mean));
        for (size_t i = 0; i < count; i++)
            pca->directions[i * groups->units + j] *= SLOPE;
    }
}

static bool write_layers(const ae_network *network, ae_queue *queue, components *pca, size_t count,
                         ae_error *error) {
    const ae_layer *code = &network->layers[ae_depth(&network->shape) - 1],
                   *output = &network->layers[network->shape.layers - 1];
    const size_t width = ae_layer_width(output);
    for (size_t i = 0; i < count; i++) {
        const float spread = spread_of(pca->moments + count, i);
        pca->code_bias[i] /= spread;
        for (size_t j = i * width; j < (i + 1) * width; j++) {
            pca->scaled[j] = pca->directions[j] / spread;
            pca->directions[j] *= spread;
        }
    }
    if (network->groups)
        start_groups(network->groups, pca, count);
    float *zeros = ae_alloc(ae_max(ae_matrix_words(code->weights), ae_matrix_words(output->weights)),
                            sizeof *zeros, error);
    const bool ok = zeros && ae_matrix_write(queue, code->weights, zeros, error) &&
                    ae_matrix_write(queue, output->weights, zeros, error) &&
                    ae_matrix_write_transposed(queue, code->shortcut, pca->scaled, error) &&
                    ae_matrix_write(queue, code->bias, pca->code_bias, error) &&
                    ae_matrix_write(queue, output->shortcut, pca->directions, error) &&
                    ae_matrix_write(queue, output->bias, pca->means, error);
    free(zeros);
    return ok;
}

bool ae_start_as_pca(const ae_network *network, const ae_rows *rows, ae_error *error) {
    ae_queue *queue = &rows->compute->queue;
    const size_t code = ae_code_width(&network->shape), width = rows->columns;
    components host = {0};
    ae_pca pca;
    const bool ok = ae_pca_fit(&pca, rows, code, error) &&
                    (host.directions = ae_alloc(code * width, sizeof(float), error)) &&
                    (host.scaled = ae_alloc(code * width, sizeof(float), error)) &&
                    (host.code_bias = ae_alloc(code, sizeof(float), error)) &&
                    (host.means = ae_alloc(width, sizeof(float), error)) &&
                    (host.moments = ae_alloc(2 * code, sizeof(double), error)) &&
                    ae_matrix_read(queue, pca.layers[1].weights, host.directions, error) &&
                    ae_matrix_read(queue, pca.layers[0].bias, host.code_bias, error) &&
                    ae_matrix_read(queue, pca.layers[1].bias, host.means, error) &&
                    ae_span_moments((ae_layer_span){pca.layers, 1}, rows, host.moments, error) &&
                    write_layers(network, queue, &host, ae_min(code, width), error);
    ae_pca_destroy(&pca);
    free(host.directions);
    free(host.scaled);
    free(host.code_bias);
    free(host.means);
    free(host.moments);
    return ok;
}
