#include "model/network.h"

#include "base/memory.h"

bool ae_network_create(ae_network *network, ae_queue *queue, const ae_architecture *shape, ae_error *error) {
    *network = (ae_network){.shape = *shape};
    for (size_t i = 0; i < shape->layers; i++) {
        ae_layer *layer = &network->layers[i];
        layer->activation = ae_activation_of(shape->units[i]);
        layer->state = shape->units[i] == AE_UNITS_BINARY ? AE_ROUNDED : AE_NO_SECOND;
        ae_arena_add(&network->parameters, &layer->weights, shape->widths[i], shape->widths[i + 1]);
        ae_arena_add(&network->parameters, &layer->bias, 1, shape->widths[i + 1]);
    }
    return ae_arena_commit(&network->parameters, queue, "the network's weights", error);
}

void ae_network_destroy(ae_network *network) {
    ae_arena_release(&network->parameters);
}

bool ae_network_unroll(ae_network *network, ae_queue *queue, size_t index, const ae_rbm *rbm,
                       ae_error *error) {
    const ae_layer *encoder = &network->layers[index],
                   *decoder = &network->layers[network->shape.layers - 1 - index];
    float *host = ae_alloc(rbm->weights.rows * rbm->weights.columns, sizeof *host, error);
    const bool ok = host && ae_matrix_read(queue, rbm->weights, host, error) &&
                    ae_matrix_write(queue, encoder->weights, host, error) &&
                    ae_matrix_write_transposed(queue, decoder->weights, host, error) &&
                    ae_matrix_read(queue, rbm->hidden_bias, host, error) &&
                    ae_matrix_write(queue, encoder->bias, host, error) &&
                    ae_matrix_read(queue, rbm->visible_bias, host, error) &&
                    ae_matrix_write(queue, decoder->bias, host, error);
    free(host);
    return ok;
}

bool ae_network_export(const ae_network *network, ae_queue *queue, ae_bundle *tensors, ae_error *error) {
    for (size_t i = 0; i < network->shape.layers; i++) {
        const ae_layer *layer = &network->layers[i];
        const size_t inputs = layer->weights.rows, outputs = layer->weights.columns;
        float *weights = ae_bundle_add(tensors, (ae_tensor){AE_F32, 2, {outputs, inputs}, NULL}, error,
                                       "layers.%zu.weight", i);
        float *bias = weights ? ae_bundle_add(tensors, (ae_tensor){AE_F32, 1, {outputs}, NULL}, error,
                                              "layers.%zu.bias", i)
                              : NULL;
        if (!bias || !ae_matrix_read_transposed(queue, layer->weights, weights, error) ||
            !ae_matrix_read(queue, layer->bias, bias, error))
            return false;
    }
    return true;
}

bool ae_network_import(const ae_network *network, ae_queue *queue, const ae_bundle *tensors,
                       ae_error *error) {
    for (size_t i = 0; i < network->shape.layers; i++) {
        const ae_layer *layer = &network->layers[i];
        const ae_tensor *weights = ae_bundle_find(tensors, "layers.%zu.weight", i);
        const ae_tensor *bias = ae_bundle_find(tensors, "layers.%zu.bias", i);
        if (!ae_matrix_write_transposed(queue, layer->weights, weights->data, error) ||
            !ae_matrix_write(queue, layer->bias, bias->data, error))
            return false;
    }
    return true;
}

/* Each is [batch, width]. Index 0 is the input, and index N + 1 belongs to layer N. */
typedef struct {
    ae_batch rows;
    ae_matrix activations[AE_MAX_LAYERS + 1];
    ae_matrix rounded[AE_MAX_LAYERS + 1]; /* for binary layers only */
    ae_matrix deltas[AE_MAX_LAYERS + 1];  /* the loss's gradient before the activation */
} signals;

static ae_matrix input_of(const signals *batch, size_t layer) {
    return batch->rounded[layer].buffer ? batch->rounded[layer] : batch->activations[layer];
}

static void add_forward(ae_ops *ops, const ae_network *network, const signals *batch, ae_loss loss) {
    for (size_t i = 0; i < network->shape.layers; i++) {
        ae_op op = ae_op_forward(&network->layers[i], i ? input_of(batch, i) : batch->rows.first_input,
                                 batch->activations[i + 1], batch->rounded[i + 1]);
        if (i + 1 == network->shape.layers) {
            op.math.second = loss == AE_CROSS_ENTROPY ? AE_CROSS_ENTROPY_DELTA : AE_SQUARED_ERROR_DELTA;
            op.in[1] = batch->rows.target;
            op.out[1] = batch->deltas[i + 1];
        }
        ae_ops_add(ops, op);
    }
}

/* A layer passes its delta down before its weights move. Rounding is ignored on the way back. */
static void add_backward(ae_ops *ops, const ae_network *network, const signals *batch,
                         const ae_optimizer *optimizer) {
    for (size_t i = network->shape.layers; i-- > 0;) {
        const ae_layer *layer = &network->layers[i];
        const ae_matrix delta = batch->deltas[i + 1];
        if (i > 0)
            ae_ops_add(ops, (ae_op){.name = "backward",
                                    .source = AE_FROM_PRODUCT,
                                    .a = {delta},
                                    .b = {layer->weights},
                                    .transpose_b = true,
                                    .math = {.epilogue = AE_DERIVE, .activation = layer[-1].activation},
                                    .in = {batch->activations[i]},
                                    .out = {batch->deltas[i]},
                                    .batched = true});
        const ae_op weights = {
            .source = AE_FROM_PRODUCT, .a = {input_of(batch, i)}, .b = {delta}, .transpose_a = true};
        ae_ops_add(ops, ae_update_weights(optimizer, layer->weights, weights));
        ae_ops_add(
            ops, ae_update_bias(optimizer, layer->bias, (ae_op){.source = AE_FROM_COLUMN_SUM, .a = {delta}}));
    }
}

bool ae_network_plan_step(const ae_network *network, ae_training_step *step, ae_loss loss,
                          ae_update_rule rule, ae_error *error) {
    const ae_architecture *shape = &network->shape;
    ae_queue *queue = &step->sweep.compute->queue;
    signals batch = {0};
    ae_batch_reserve(&batch.rows, &step->workspace, &step->sweep, true);
    for (size_t i = 1; i <= shape->layers; i++) {
        ae_arena_add(&step->workspace, &batch.activations[i], step->sweep.batch, shape->widths[i]);
        ae_arena_add(&step->workspace, &batch.deltas[i], step->sweep.batch, shape->widths[i]);
        if (shape->units[i - 1] == AE_UNITS_BINARY)
            ae_arena_add(&step->workspace, &batch.rounded[i], step->sweep.batch, shape->widths[i]);
    }
    if (!ae_arena_commit(&step->workspace, queue, "a batch's activations", error) ||
        !ae_optimizer_create(&step->optimizer, queue, &network->parameters, rule, error))
        return false;

    ae_ops ops = {0};
    ae_batch_gather(&batch.rows, &step->sweep, &ops);
    batch.activations[0] = batch.rows.data;
    add_forward(&ops, network, &batch, loss);
    ae_ops_add(&ops,
               ae_op_row_error(batch.activations[shape->layers], batch.rows.target, step->sweep.errors));
    add_backward(&ops, network, &batch, &step->optimizer);
    return (step->plan = ae_plan_create(step->sweep.compute, &ops, step->sweep.compute->precision, error));
}
