#include "train/layer_inputs.h"

#include "base/memory.h"

static ae_op forward(const void *layers, size_t index, ae_matrix input, ae_matrix output) {
    return ae_op_forward((const ae_layer *)layers + index, input, output);
}

/* Gives no origin if the layers must run one at a time. In fp32 a chain has to sum as they then would, so it
 * needs them all to take the same batch, which only very wide layers do not. Rounding that batch up changes
 * no tile. */
static ae_row_recipe recipe_for(ae_layer_span below, const ae_rows *data) {
    const ae_precision precision = data->compute->precision == AE_BF16 ? AE_BF16 : AE_FP32;
    ae_row_recipe recipe = {
        .depth = below.count, .layer = forward, .user = below.layers, .precision = precision};
    size_t least = SIZE_MAX, most = 0;
    for (size_t i = 0; i < below.count; i++) {
        recipe.widths[i] = ae_layer_width(&below.layers[i]);
        const size_t batch =
            ae_inference_batch(data, (i ? recipe.widths[i - 1] : data->columns) + recipe.widths[i]);
        least = ae_min(least, batch);
        most = ae_max(most, batch);
    }
    recipe.batch = ae_round_up(least, AE_ROW_ALIGN);
    recipe.origin =
        !ae_compute_on_cpu(data->compute) && (precision == AE_BF16 || least == most) ? data : NULL;
    return recipe;
}

bool ae_layer_inputs_advance(ae_rows *inputs, ae_layer_span below, const ae_rows *data, ae_error *error) {
    if (!data->count)
        return true;
    const ae_row_recipe recipe = recipe_for(below, data);
    if (!recipe.origin)
        return ae_span_apply((ae_layer_span){&below.layers[below.count - 1], 1},
                             below.count > 1 ? inputs : data, inputs, error);
    const ae_rows derived = ae_rows_derived(&recipe);
    ae_rows_destroy(inputs);
    if (ae_rows_may_stay(&derived))
        return ae_rows_store_derived(inputs, &derived, error);
    *inputs = derived;
    return true;
}
