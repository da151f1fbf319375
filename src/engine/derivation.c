#include "engine/derivation.h"

/* The ops of the batch that starts at row `first` of the block. */
static void add_batch(const ae_derivation *derivation, const ae_row_recipe *recipe, ae_matrix fetched,
                      size_t first, ae_matrix block, ae_ops *ops) {
    const ae_rows *origin = recipe->origin;
    const ae_matrix *inputs = derivation->inputs;
    if (ae_rows_stay(origin)) {
        const ae_matrix numbers = {fetched.buffer, first, recipe->batch, 1, recipe->batch};
        ae_ops_add(ops, ae_rows_gather(origin, origin->values, numbers, true, inputs[0]));
    } else {
        const ae_matrix rows = ae_matrix_rows(fetched, first, recipe->batch);
        ae_ops_add(ops, ae_rows_gather(origin, rows, AE_NO_MATRIX, true, inputs[0]));
    }
    for (size_t i = 0; i < recipe->depth; i++)
        ae_ops_add(ops, recipe->layer(recipe->user, i, inputs[i],
                                      i + 1 < recipe->depth ? inputs[i + 1]
                                                            : ae_matrix_rows(block, first, recipe->batch)));
}

bool ae_derivation_open(ae_derivation *derivation, const ae_row_recipe *recipe, ae_matrix fetched,
                        ae_matrix block, ae_error *error) {
    ae_compute *compute = recipe->origin->compute;
    *derivation = (ae_derivation){.step = {.rows = (ae_word)recipe->batch}};
    for (size_t i = 0; i < recipe->depth; i++)
        ae_arena_add(&derivation->workspace, &derivation->inputs[i], recipe->batch,
                     i ? recipe->widths[i - 1] : recipe->origin->columns);
    if (!ae_arena_commit(&derivation->workspace, &compute->queue, "a batch's activations", error))
        return false;
    ae_ops ops = {0};
    for (size_t first = 0; first < block.rows; first += recipe->batch)
        add_batch(derivation, recipe, fetched, first, block, &ops);
    return (derivation->plan = ae_plan_create(compute, &ops, recipe->precision, error));
}

void ae_derivation_close(ae_derivation *derivation) {
    ae_plan_destroy(derivation->plan);
    ae_arena_release(&derivation->workspace);
    derivation->plan = NULL;
}

bool ae_derivation_run(const ae_derivation *derivation, const ae_host_callback *callback, ae_error *error) {
    return ae_plan_run(derivation->plan, &derivation->step, 1, callback, error);
}
