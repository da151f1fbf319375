#include "model/forward.h"

static bool drops(const ae_forward_pass *pass, size_t layer) {
    return pass->dropout.chance > 0 && layer != pass->dropout.spared && layer + 1 < pass->span.count;
}

void ae_forward_reserve(ae_forward_pass *pass, ae_arena *workspace, size_t rows) {
    for (size_t i = 0; i < pass->span.count; i++) {
        const ae_layer *layer = &pass->span.layers[i];
        ae_methods_of(layer)->reserve(layer, &pass->of[i], workspace, rows);
        if (ae_is_matrix(layer->shortcut) || ae_is_matrix(layer->batch_weights))
            ae_arena_add(workspace, &pass->of[i].direct, rows, ae_layer_width(layer));
        if (pass->trains)
            ae_arena_add(workspace, &pass->of[i].delta, rows, ae_layer_width(layer));
        if (drops(pass, i))
            ae_arena_add(workspace, &pass->dropped[i], rows, ae_layer_width(layer));
    }
}

/* The same draws serve on the way back. */
static ae_matrix add_dropout(const ae_forward_pass *pass, size_t layer, ae_matrix from, ae_matrix to,
                             ae_ops *ops) {
    const ae_dropout *how = &pass->dropout;
    const ae_stream stream = {how->stream.seed, AE_DRAW_DROPOUT,
                              how->stream.index + (uint32_t)layer * AE_MAX_LAYERS};
    ae_ops_add(ops, ae_op_batched(ae_op_mask("dropout", from, stream, (float)how->chance,
                                             (float)(1 / (1 - how->chance)), to)));
    return to;
}

bool ae_span_takes_sparse(ae_layer_span span) {
    bool takes = span.count && span.layers->kind == AE_DENSE_LAYER && !span.layers->transposed;
    for (size_t i = 0; i < span.count; i++)
        takes = takes && !span.layers[i].tied &&
                !(ae_is_matrix(span.layers[i].shortcut) && span.layers[i].skipped == i);
    return takes;
}

ae_layer ae_forward_enter(ae_forward_pass *pass, size_t index, ae_matrix input, ae_ops *ops) {
    ae_layer layer = pass->span.layers[index];
    pass->of[index].input = input;
    if (ae_is_matrix(layer.shortcut)) {
        ae_ops_add(ops, ae_op_batched(ae_op_activate(
                            "shortcut", ae_product(pass->of[index - layer.skipped].input, layer.shortcut),
                            layer.bias, AE_LINEAR, pass->of[index].direct)));
        layer.bias = pass->of[index].direct;
    }
    if (ae_is_matrix(layer.batch_weights) && ae_is_matrix(pass->batches)) {
        ae_ops_add(ops,
                   ae_op_batched(ae_op_activate("batches", ae_product(pass->batches, layer.batch_weights),
                                                layer.bias, AE_LINEAR, pass->of[index].direct)));
        layer.bias = pass->of[index].direct;
    }
    return layer;
}

ae_matrix ae_forward_add(ae_forward_pass *pass, size_t first, size_t end, ae_matrix input, ae_ops *ops) {
    for (size_t i = first; i < end; i++) {
        const ae_layer layer = ae_forward_enter(pass, i, input, ops);
        if (i > first && !layer.transposed) /* a code that is sparse is read as such */
            pass->of[i].sparse_input = pass->of[i - 1].code;
        if (i + 1 < end)
            pass->of[i].keeps_code_sparse = !pass->span.layers[i + 1].transposed;
        input = ae_methods_of(&layer)->forward(&layer, &pass->of[i], ops);
        if (drops(pass, i))
            input = add_dropout(pass, i, input, pass->dropped[i], ops);
    }
    return input;
}

ae_matrix ae_forward_add_refilling(ae_forward_pass *pass, ae_matrix input, ae_matrix gappy, ae_ops *ops) {
    enum { ROUNDS = 5 };
    ae_matrix output = ae_forward_add(pass, 0, pass->span.count, input, ops);
    for (size_t round = 1; round < ROUNDS; round++) {
        ae_ops_add(ops, ae_op_fill("refill", ae_elements(gappy), output, input));
        output = ae_forward_add(pass, 0, pass->span.count, input, ops);
    }
    return output;
}

void ae_forward_drop_deltas(const ae_forward_pass *pass, size_t layer, ae_ops *ops) {
    if (drops(pass, layer))
        add_dropout(pass, layer, pass->of[layer].delta, pass->of[layer].delta, ops);
}
