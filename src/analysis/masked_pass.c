#include "analysis/masked_pass.h"

#include <math.h>

#include "base/memory.h"

size_t ae_masked_batch(const ae_masked_shape *shape, size_t rows, size_t passes) {
    enum { MOST_ROWS = 256, MOST_FLOATS = 1 << 22 };
    size_t floats = shape->width + shape->inputs;
    for (ae_masked_layer i = 0; i < AE_MASKED_LAYERS; i++)
        floats += shape->members * shape->outputs[i];
    return ae_max(ae_min(ae_min(rows, MOST_ROWS), MOST_FLOATS / (floats * passes)), 1);
}

bool ae_masked_pass_open(ae_masked_pass *pass, ae_compute *compute, const ae_masked_shape *shape,
                         const ae_bundle *tensors, size_t batch, ae_error *error) {
    *pass = (ae_masked_pass){shape, batch, .compute = compute};
    ae_arena_add(&pass->workspace, &pass->device_rows, batch, shape->width);
    ae_arena_add(&pass->workspace, &pass->inputs, batch, shape->inputs);
    bool ok = (pass->rows = ae_alloc(batch * shape->width, sizeof *pass->rows, error));
    for (size_t member = 0; member < shape->members; member++)
        for (ae_masked_layer i = 0; ok && i < AE_MASKED_LAYERS; i++)
            if (shape->outputs[i]) {
                ae_arena_add(&pass->workspace, &pass->outputs[member][i], batch, shape->outputs[i]);
                ok = i < AE_MEANS ||
                     (pass->heads[member][i] = ae_alloc(batch * shape->outputs[i], sizeof(float), error));
            }
    return ok && ae_arena_commit(&pass->workspace, &compute->queue, "a batch's activations", error) &&
           ae_masked_create(&pass->networks, &compute->queue, shape, error) &&
           ae_masked_import(&pass->networks, &compute->queue, tensors, error);
}

void ae_masked_pass_close(ae_masked_pass *pass) {
    for (size_t i = 0; i < AE_COUNT(pass->plans); i++)
        ae_plan_destroy(pass->plans[i]);
    for (size_t member = 0; member < AE_MAX_MEMBERS; member++)
        for (ae_masked_layer i = 0; i < AE_MASKED_LAYERS; i++)
            free(pass->heads[member][i]);
    ae_arena_release(&pass->workspace);
    ae_masked_destroy(&pass->networks);
    free(pass->rows);
}

static ae_plan *plan_members(const ae_masked_pass *pass, size_t first, size_t end, ae_error *error) {
    ae_ops ops = ae_masked_ops();
    ae_ops_add(&ops, ae_op_masked_inputs(&pass->networks, pass->device_rows, pass->inputs));
    for (size_t member = first; member < end; member++)
        for (ae_masked_layer i = 0; i < AE_MASKED_LAYERS; i++)
            ae_masked_forward(&pass->networks, member, i, pass->inputs, pass->outputs[member], &ops);
    return ae_plan_create(pass->compute, &ops, AE_FP32, error);
}

bool ae_masked_pass_run(ae_masked_pass *pass, size_t member, size_t count, ae_error *error) {
    ae_queue *queue = &pass->compute->queue;
    const size_t first = member == AE_ALL_MEMBERS ? 0 : member,
                 end = member == AE_ALL_MEMBERS ? pass->shape->members : member + 1;
    ae_plan **plan = &pass->plans[member];
    if (!*plan && !(*plan = plan_members(pass, first, end, error)))
        return false;
    ae_plan_keep_operands(*plan);
    bool ok = ae_matrix_write(queue, ae_matrix_rows(pass->device_rows, 0, count), pass->rows, error) &&
              ae_plan_run(*plan, &(ae_step){.rows = (ae_word)count}, 1, NULL, error);
    for (member = first; member < end; member++)
        for (ae_masked_layer i = AE_MEANS; ok && i < AE_MASKED_LAYERS; i++)
            ok = !pass->heads[member][i] ||
                 ae_matrix_read(queue, ae_matrix_rows(pass->outputs[member][i], 0, count),
                                pass->heads[member][i], error);
    return ok;
}

ae_gaussian ae_masked_number(const ae_masked_pass *pass, size_t member, size_t row,
                             const ae_masked_cell *cell) {
    const size_t place = row * pass->shape->outputs[AE_MEANS] + cell->output;
    const float output = pass->heads[member][AE_DEVIATIONS][place];
    return (ae_gaussian){pass->heads[member][AE_MEANS][place],
                         (output > 0 ? output : 0) + logf(1 + expf(-fabsf(output))) + AE_LEAST_DEVIATION};
}

ae_softmax ae_masked_category(const ae_masked_pass *pass, size_t member, size_t row,
                              const ae_masked_cell *cell) {
    const float *logits =
        pass->heads[member][AE_LOGITS] + row * pass->shape->outputs[AE_LOGITS] + cell->output;
    float largest = logits[0];
    double sum = 0;
    for (size_t j = 1; j < cell->width; j++)
        largest = logits[j] > largest ? logits[j] : largest;
    for (size_t j = 0; j < cell->width; j++)
        sum += expf(logits[j] - largest);
    return (ae_softmax){logits, largest + log(sum)};
}
