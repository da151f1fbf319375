#include "model/masked.h"

#include "model/layer_tensors.h"

bool ae_masked_create(ae_masked_networks *networks, ae_queue *queue, const ae_masked_shape *shape,
                      ae_error *error) {
    *networks = (ae_masked_networks){.shape = shape};
    for (size_t member = 0; member < shape->members; member++)
        for (ae_masked_layer i = 0; i < AE_MASKED_LAYERS; i++) {
            ae_layer *layer = &networks->layers[member][i];
            if (!shape->outputs[i])
                continue;
            layer->activation = i < AE_MEANS ? AE_RECTIFIED : AE_LINEAR;
            ae_arena_add(&networks->parameters, &layer->weights, ae_masked_layer_inputs(shape, i),
                         shape->outputs[i]);
            ae_arena_add(&networks->parameters, &layer->bias, 1, shape->outputs[i]);
        }
    ae_arena_add(&networks->tables, &networks->features, 1, shape->inputs);
    ae_arena_add(&networks->tables, &networks->ramps, AE_RAMP_FIELDS, shape->inputs);
    return ae_arena_commit(&networks->parameters, queue, "the masked networks' weights", error) &&
           ae_arena_commit(&networks->tables, queue, "the masked networks' inputs", error) &&
           ae_matrix_write(queue, networks->features, shape->features, error) &&
           ae_matrix_write(queue, networks->ramps, shape->ramps, error);
}

void ae_masked_destroy(ae_masked_networks *networks) {
    ae_arena_release(&networks->parameters);
    ae_arena_release(&networks->tables);
}

bool ae_masked_export(const ae_masked_networks *networks, ae_queue *queue, ae_bundle *tensors,
                      ae_error *error) {
    bool ok = true;
    for (size_t member = 0; member < networks->shape->members; member++)
        for (ae_masked_layer i = 0; ok && i < AE_MASKED_LAYERS; i++)
            ok = !networks->shape->outputs[i] ||
                 ae_layer_export(&networks->layers[member][i], queue, ae_masked_layer_name(member, i).text,
                                 tensors, error);
    return ok;
}

bool ae_masked_import(const ae_masked_networks *networks, ae_queue *queue, const ae_bundle *tensors,
                      ae_error *error) {
    bool ok = true;
    for (size_t member = 0; member < networks->shape->members; member++)
        for (ae_masked_layer i = 0; ok && i < AE_MASKED_LAYERS; i++)
            ok = !networks->shape->outputs[i] ||
                 ae_layer_import(&networks->layers[member][i], queue, ae_masked_layer_name(member, i).text,
                                 tensors, error);
    return ok;
}

ae_ops ae_masked_ops(void) {
    return (ae_ops){
        .also = {.sources = 1U << AE_FROM_COLUMNS | 1U << AE_FROM_GROUP_TOTALS | 1U << AE_FROM_ROW_SUM,
                 .epilogues = 1U << AE_HIDE | 1U << AE_RAMP | 1U << AE_GAUSSIAN_GRADIENT | 1U << AE_SOFTMAX |
                              1U << AE_ADD_ACTIVATION_GRADIENT,
                 .activations = 1U << AE_RECTIFIED}};
}

ae_op ae_op_masked_inputs(const ae_masked_networks *networks, ae_matrix rows, ae_matrix inputs) {
    return ae_op_batched(ae_op_ramp(ae_gathered_columns(rows, networks->features), networks->ramps, inputs));
}

void ae_masked_forward(const ae_masked_networks *networks, size_t member, ae_masked_layer layer,
                       ae_matrix inputs, const ae_matrix *outputs, ae_ops *ops) {
    if (networks->shape->outputs[layer])
        ae_ops_add(ops, ae_op_forward(&networks->layers[member][layer],
                                      ae_masked_below(layer, inputs, outputs), outputs[layer]));
}
