#include "ops/shadows.h"

#include "base/memory.h"

static ae_word place_of(const ae_shadow_set *set, ae_matrix matrix) {
    for (const ae_shadowed *operand = set->operands; operand < set->operands + set->count; operand++)
        if (operand->matrix.buffer == matrix.buffer && operand->matrix.offset == matrix.offset)
            return operand->place;
    return 0;
}

static ae_word add_operand(ae_shadow_set *set, const ae_plan *plan, size_t reader, ae_matrix matrix, size_t *end) {
    if (!place_of(set, matrix)) {
        bool written = false;
        for (size_t i = 0; i < reader; i++)
            written = written || ae_op_writes(&plan->ops.items[i], matrix);
        set->operands[set->count++] = (ae_shadowed){matrix, (ae_word)*end, !written};
        *end += ae_round_up(ae_matrix_words(matrix) / AE_ROW_ALIGN, 4);
    }
    return place_of(set, matrix);
}

bool ae_shadows_create(ae_shadow_set *set, const ae_plan *plan, cl_program program, ae_error *error) {
    const ae_op *ops = plan->ops.items;
    ae_queue *queue = &plan->compute->queue;
    size_t end = 4; /* places are multiples of 4, which is a cache line */
    if (!(set->of_ops = ae_alloc(plan->ops.count, sizeof *set->of_ops, error)) ||
        !(set->operands = ae_alloc(4 * plan->ops.count, sizeof *set->operands, error)))
        return false;
    for (size_t i = 0; plan->precision == AE_BF16 && i < plan->ops.count; i++)
        for (size_t term = 0; ops[i].source == AE_FROM_PRODUCT && term < plan->records[i].terms; term++) {
            set->of_ops[i].a[term] = add_operand(set, plan, i, ops[i].a[term], &end);
            set->of_ops[i].b[term] = add_operand(set, plan, i, ops[i].b[term], &end);
        }
    for (size_t i = 0; i < plan->ops.count; i++)
        for (size_t port = 0; port < AE_COUNT(set->of_ops[i].out); port++)
            set->of_ops[i].out[port] = place_of(set, ops[i].out[port]);
    return (set->buffer = ae_buffer_create(queue, end * AE_ROW_ALIGN * sizeof(cl_ushort), "the bf16 copies", error)) &&
           (!set->count || ae_kernel_create(&set->kernel, queue, program, "refresh_shadow", 256, error));
}

bool ae_shadows_refresh(const ae_shadow_set *set, ae_queue *queue, ae_error *error) {
    for (const ae_shadowed *operand = set->operands; operand < set->operands + set->count; operand++) {
        const cl_uint offset = (cl_uint)operand->matrix.offset, vectors = (cl_uint)(ae_matrix_words(operand->matrix) / 4);
        const ae_argument arguments[] = {AE_BUFFER(operand->matrix.buffer), AE_ARGUMENT(offset), AE_ARGUMENT(vectors),
                                         AE_BUFFER(set->buffer), AE_ARGUMENT(operand->place)};
        if (operand->external && !(ae_kernel_bind(&set->kernel, 0, arguments, AE_COUNT(arguments), error) &&
                                   ae_launch(queue, &set->kernel, vectors, "round to bf16", error)))
            return false;
    }
    return true;
}

void ae_shadows_release(ae_shadow_set *set) {
    free(set->of_ops);
    free(set->operands);
    ae_buffer_destroy(set->buffer);
    ae_kernel_destroy(&set->kernel);
}
