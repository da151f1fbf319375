#include "engine/gpu/packed_operands.h"

#include "base/memory.h"
#include "engine/gpu/geometry.h"
#include "ops/validate.h"

static ae_word first_block_of(const ae_packed_operands *set, ae_matrix matrix) {
    for (const ae_packed_operand *operand = set->operands; operand < set->operands + set->count; operand++)
        if (ae_same_matrix(operand->matrix, matrix))
            return operand->first_block;
    return 0;
}

static ae_word add_operand(ae_packed_operands *set, const ae_op *ops, size_t reader, ae_matrix matrix) {
    if (!first_block_of(set, matrix)) {
        bool written = false;
        for (size_t i = 0; i < reader; i++)
            written = written || ae_op_writes(&ops[i], matrix);
        set->operands[set->count++] = (ae_packed_operand){matrix, (ae_word)set->blocks, !written};
        set->blocks += ae_divide_up(matrix.rows, set->side) * ae_divide_up(matrix.stride, set->side);
    }
    return first_block_of(set, matrix);
}

/* A product would read a stale copy of any output that the kernel does not pack. */
static bool check_output(const ae_packed_operands *set, const ae_op *op, size_t port, ae_error *error) {
    const size_t packed_ports = AE_SOURCES[op->source.kind].no_epilogue   ? 0
                                : AE_EPILOGUES[op->epilogue.kind].updates ? 1
                                                                          : PACKED_PORTS;
    for (const ae_packed_operand *operand = set->operands; operand < set->operands + set->count; operand++) {
        if (!ae_matrices_overlap(op->out[port], operand->matrix))
            continue;
        if (!ae_same_matrix(op->out[port], operand->matrix))
            return ae_op_refuse(
                op, error,
                "on a GPU, a product's operand must be written whole, and output %zu only overlaps one",
                port);
        if (port >= packed_ports)
            return ae_op_refuse(op, error, "on a GPU, its output %zu cannot be a product's operand", port);
    }
    return true;
}

bool ae_packed_operands_create(ae_packed_operands *set, ae_device_plan *plan, size_t side, bool packs_sparse,
                               cl_program program, ae_error *error) {
    const ae_op *ops = plan->ops.items;
    ae_record *records = plan->records;
    ae_queue *queue = &plan->compute->queue;
    set->side = side;
    set->blocks = 1; /* block 0 stands for "none" */
    if (!(set->operands = ae_alloc(4 * plan->ops.count, sizeof *set->operands, error)))
        return false;
    for (size_t i = 0; i < plan->ops.count; i++)
        for (size_t term = 0; ops[i].source.kind == AE_FROM_PRODUCT && term < records[i].terms; term++) {
            records[i].a[term].packed = add_operand(set, ops, i, ops[i].source.a[term]);
            records[i].b[term].packed = add_operand(set, ops, i, ops[i].source.b[term]);
        }
    for (size_t i = 0; packs_sparse && i < plan->ops.count; i++)
        if (ops[i].source.kind == AE_FROM_SPARSE_PRODUCT)
            records[i].b[0].packed = add_operand(set, ops, i, ops[i].source.b[0]);
    for (size_t i = 0; i < plan->ops.count; i++)
        for (size_t port = 0; port < AE_PORTS; port++) {
            if (!check_output(set, &ops[i], port, error))
                return false;
            records[i].out[port].packed = first_block_of(set, ops[i].out[port]);
        }
    const size_t bytes = set->blocks * set->side * set->side * (plan->precision == AE_BF16 ? 2 : 4);
    return (set->buffer = ae_buffer_create(queue, bytes, "the operands' copies", error)) &&
           ae_kernel_create(&set->kernel, queue, program, "pack_operand", GROUP_SIZE, error);
}

bool ae_packed_operands_refresh(const ae_packed_operands *set, ae_queue *queue, ae_error *error) {
    for (const ae_packed_operand *operand = set->operands; operand < set->operands + set->count; operand++) {
        const ae_matrix matrix = operand->matrix;
        const ae_place place = {0, (ae_word)matrix.offset, (ae_word)matrix.stride, operand->first_block};
        const cl_uint rows = (cl_uint)matrix.rows;
        const ae_argument arguments[] = {AE_BUFFER(matrix.buffer), AE_ARGUMENT(place), AE_ARGUMENT(rows),
                                         AE_BUFFER(set->buffer)};
        if (operand->external &&
            !(ae_kernel_bind(&set->kernel, 0, arguments, AE_COUNT(arguments), error) &&
              ae_launch(queue, &set->kernel, ae_matrix_words(matrix) / 4, "copy an operand", error)))
            return false;
    }
    return true;
}

void ae_packed_operands_release(ae_packed_operands *set) {
    free(set->operands);
    ae_buffer_destroy(set->buffer);
    ae_kernel_destroy(&set->kernel);
}
