/* The first parameters of the networks that no RBM can start. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "model/top_k_step.h"
#include "train/trainer.h"

/* A column that training never counts keeps a small share. */
bool ae_start_counts(const ae_trainer *trainer, const ae_network *network, const double *means,
                     ae_error *error) {
    const ae_matrix bias = network->layers[network->shape.layers - 1].bias;
    float *logits = ae_alloc(bias.columns, sizeof *logits, error);
    double usual = 0;
    for (size_t j = 0; j < bias.columns; j++)
        usual += means[j] / (double)bias.columns;
    for (size_t j = 0; logits && usual > 0 && j < bias.columns; j++)
        logits[j] = (float)log(means[j] / usual + 1e-3);
    const bool ok = logits && ae_matrix_write(&trainer->compute->queue, bias, logits, error);
    free(logits);
    return ok;
}

/* The decoder has random directions, and the encoder measures a row's distance from the means along the same
 * ones. */
bool ae_start_top_k(const ae_trainer *trainer, const ae_network *network, const float *means,
                    ae_error *error) {
    ae_queue *queue = &trainer->compute->queue;
    const ae_layer *code = &network->layers[0], *output = &network->layers[1];
    ae_matrix squares = {0};
    if (!ae_matrix_create(&squares, queue, output->weights.rows, 1, "the lengths", error))
        return false;
    ae_ops ops = {0};
    ae_ops_add(&ops, ae_op_normal(output->weights, (ae_stream){trainer->seed, AE_DRAW_WEIGHTS, 0}, 1));
    ae_ops_add_normalising(&ops, output->weights, squares);
    ae_ops_add(&ops, ae_op_store("copy", ae_elements(output->weights), code->weights));
    ae_ops_add(&ops,
               ae_op_store("forward", ae_product_transposing_b(output->bias, code->weights), code->bias));
    ae_ops_add(&ops, ae_op_blend(code->bias, code->bias, code->bias));
    const bool ok = ae_matrix_write(queue, output->bias, means, error) &&
                    ae_ops_run_once(trainer->compute, &ops, (ae_step){.rate = -1}, error);
    ae_ops_clear(&ops);
    ae_matrix_destroy(&squares);
    return ok;
}
