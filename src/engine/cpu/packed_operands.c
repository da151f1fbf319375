#include "engine/cpu/packed_operands.h"

#include "base/memory.h"
#include "cpu/layout.cl"

enum { OPERANDS_AN_OP = 4, LINE_BYTES = AE_SQUARE * sizeof(float) };

/* A product that is small enough for cl/cpu/few_rows.cl needs no copies. */
static bool reads_in_place(const ae_device_plan *plan, const ae_record *op) {
    return plan->precision == AE_FP32 && !op->transpose_a && !op->transpose_b && op->rows <= AE_FEW_ROWS;
}

/* An op's row errors land at a place that changes with the step. A sparse product is slow for its size, and
 * whole strips would share it out unevenly, so another op packs what it writes. */
static bool writes_whole(const ae_op *op, size_t port, ae_matrix matrix) {
    const bool by_rows =
        op->source.kind == AE_FROM_SPARSE_PRODUCT && !AE_EPILOGUES[op->epilogue.kind].updates;
    return !AE_SOURCES[op->source.kind].no_epilogue && !by_rows && ae_same_matrix(op->out[port], matrix);
}

/* Gives the count if there is no such operand. */
static size_t find_operand(const ae_cpu_operands *set, ae_matrix matrix) {
    size_t i = 0;
    while (i < set->count && !ae_same_matrix(set->operands[i].matrix, matrix))
        i++;
    return i;
}

/* Entry 0 of the table stands for no copy. */
static void add_operand(ae_cpu_operands *set, ae_matrix matrix, ae_packed_form form, ae_place *place) {
    const size_t i = find_operand(set, matrix);
    place->packed = (ae_word)i + 1;
    if (i == set->count)
        set->operands[set->count++] = (ae_cpu_operand){.matrix = matrix, .place = *place};
    set->operands[i].forms |= 1U << form;
}

static void find_operands(ae_cpu_operands *set, ae_device_plan *plan, const ae_tiling *tiling) {
    const ae_packed_form transposed_a = tiling->a_by_lane ? AE_COLUMNS_BY_LANE : AE_COLUMNS_BY_WORD;
    for (size_t i = 0; i < plan->ops.count; i++) {
        const ae_source *source = &plan->ops.items[i].source;
        ae_record *record = &plan->records[i];
        if (source->kind != AE_FROM_PRODUCT || reads_in_place(plan, record))
            continue;
        for (size_t term = 0; term < record->terms; term++) {
            add_operand(set, source->a[term], source->transpose_a ? transposed_a : AE_ROWS_BY_LANE,
                        &record->a[term]);
            add_operand(set, source->b[term], source->transpose_b ? AE_ROWS_BY_WORD : AE_COLUMNS_BY_WORD,
                        &record->b[term]);
        }
    }
}

/* A matrix that is packed anyway has its strips added up on the way, which spares a bias a pass over it. */
static void find_column_sums(ae_cpu_operands *set, ae_device_plan *plan) {
    for (size_t i = 0; i < plan->ops.count; i++) {
        const ae_source *source = &plan->ops.items[i].source;
        ae_record *record = &plan->records[i];
        if (source->kind == AE_FROM_COLUMN_SUM && find_operand(set, source->a[0]) < set->count &&
            find_operand(set, source->a[record->terms - 1]) < set->count)
            for (size_t term = 0; term < record->terms; term++)
                add_operand(set, source->a[term], AE_STRIP_SUMS, &record->a[term]);
    }
}

static bool reads_copy(const ae_record *record, const ae_cpu_operand *operand) {
    const ae_word entry = operand->place.packed;
    return record->a[0].packed == entry || record->a[1].packed == entry || record->b[0].packed == entry ||
           record->b[1].packed == entry;
}

/* Decides who keeps an operand's copies current. */
static void find_writers(ae_cpu_operand *operand, ae_device_plan *plan) {
    for (const ae_op *op = plan->ops.items; op < plan->ops.items + plan->ops.count; op++)
        for (size_t port = 0; port < AE_PORTS; port++)
            operand->in_parts |= ae_matrices_overlap(op->out[port], operand->matrix) &&
                                 !writes_whole(op, port, operand->matrix);
    bool written = false;
    for (size_t i = 0; i < plan->ops.count && !operand->in_parts; i++) {
        operand->external |= !written && reads_copy(&plan->records[i], operand);
        for (size_t port = 0; port < AE_PORTS; port++)
            if (writes_whole(&plan->ops.items[i], port, operand->matrix)) {
                plan->records[i].out[port].packed = operand->place.packed;
                written = true;
            }
    }
}

static bool is_read_itself(ae_matrix matrix, const ae_device_plan *plan) {
    bool read = matrix.buffer != plan->ops.scratch;
    for (size_t i = 0; i < plan->ops.count && !read; i++) {
        ae_op op = plan->ops.items[i];
        if (plan->records[i].a[0].packed)
            op.source = (ae_source){0};
        read = ae_op_reads(&op, matrix);
    }
    return read;
}

/* Packing another operand that overlaps it reads it too. */
static bool can_replace(const ae_cpu_operands *set, const ae_cpu_operand *operand,
                        const ae_device_plan *plan) {
    for (const ae_cpu_operand *other = set->operands; other < set->operands + set->count; other++)
        if (other != operand && ae_matrices_overlap(other->matrix, operand->matrix))
            return false;
    return !operand->in_parts && !operand->external && !is_read_itself(operand->matrix, plan);
}

/* Whether an earlier op has had the operand packed, since anything wrote to it. */
static bool is_still_packed(const ae_cpu_operand *operand, const ae_device_plan *plan, size_t reader) {
    for (size_t i = reader; i-- > 0 && !ae_op_writes(&plan->ops.items[i], operand->matrix);)
        if (reads_copy(&plan->records[i], operand))
            return true;
    return false;
}

/* The schedule takes such an op for one that writes the operand, and so orders it among the others. */
static bool add_packing_ops(const ae_cpu_operands *set, ae_device_plan *plan, ae_error *error) {
    ae_record *records = ae_alloc(plan->ops.count * (1 + OPERANDS_AN_OP), sizeof *records, error);
    ae_ops ops = {0};
    if (!records)
        return false;
    for (size_t i = 0; i < plan->ops.count; i++) {
        for (const ae_cpu_operand *operand = set->operands; operand < set->operands + set->count; operand++)
            if (operand->in_parts && reads_copy(&plan->records[i], operand) &&
                !is_still_packed(operand, plan, i)) {
                records[ops.count] = (ae_record){.source = AE_FROM_NOTHING,
                                                 .rows = (ae_word)operand->matrix.rows,
                                                 .columns = (ae_word)operand->matrix.columns,
                                                 .out = {operand->place}};
                ae_ops_add(&ops, (ae_op){.name = "pack", .out = {operand->matrix}});
            }
        records[ops.count] = plan->records[i];
        ae_ops_add(&ops, plan->ops.items[i]);
    }
    ae_ops_clear(&plan->ops);
    free(plan->records);
    plan->ops = ops;
    plan->records = records;
    return !ops.out_of_memory || ae_out_of_memory(error);
}

/* Returns the end of the copies, which start at `line`. A panel's spare line spreads the cache sets. */
static size_t lay_out(const ae_cpu_operand *operand, size_t word_depth, size_t line,
                      ae_packed_copies *copies) {
    copies->replace = operand->replaced;
    for (unsigned form = 0; form < AE_PACKED_FORMS; form++) {
        const bool of_rows = form == AE_ROWS_BY_LANE || form == AE_ROWS_BY_WORD;
        const size_t lanes = of_rows ? operand->matrix.rows : operand->matrix.columns,
                     depth = of_rows ? operand->matrix.columns : operand->matrix.rows,
                     pitch = form == AE_STRIP_SUMS
                                 ? ae_divide_up(lanes, AE_SQUARE)
                                 : ae_round_up(ae_divide_up(depth, word_depth), AE_SQUARE) + 1,
                     panels = form == AE_STRIP_SUMS ? ae_divide_up(depth, AE_STRIP)
                                                    : ae_round_up(lanes, AE_STRIP) / AE_SQUARE;
        if (operand->forms >> form & 1) {
            copies->first[form] = (ae_word)line;
            copies->pitch[form] = (ae_word)pitch;
            line += panels * pitch;
        }
    }
    return line;
}

static bool create_buffer(ae_cpu_operands *set, const ae_device_plan *plan, size_t word_depth,
                          ae_error *error) {
    ae_queue *queue = &plan->compute->queue;
    const size_t table_bytes = (1 + set->count) * sizeof(ae_packed_copies);
    ae_packed_copies *table = ae_alloc(table_bytes, 1, error);
    size_t lines = ae_divide_up(table_bytes, LINE_BYTES);
    for (size_t i = 0; table && i < set->count; i++)
        lines = lay_out(&set->operands[i], word_depth, lines, &table[1 + i]);
    const bool ok =
        table &&
        (lines <= UINT32_MAX ||
         ae_fail(error, AE_DEVICE, "the packed operands are past the limit of 256 GB")) &&
        (set->buffer = ae_buffer_create(queue, lines * LINE_BYTES, "the packed operands", error)) &&
        ae_region_write(queue, ae_byte_range(set->buffer, 0, table_bytes), table, error);
    free(table);
    return ok;
}

bool ae_cpu_operands_create(ae_cpu_operands *set, ae_device_plan *plan, const ae_microkernel *microkernel,
                            cl_program program, ae_error *error) {
    if (!(set->operands = ae_alloc(OPERANDS_AN_OP * plan->ops.count, sizeof *set->operands, error)))
        return false;
    find_operands(set, plan, microkernel->tiling);
    find_column_sums(set, plan);
    for (ae_cpu_operand *operand = set->operands; operand < set->operands + set->count; operand++) {
        find_writers(operand, plan);
        operand->replaced = can_replace(set, operand, plan);
    }
    return add_packing_ops(set, plan, error) && create_buffer(set, plan, ae_word_depth(microkernel), error) &&
           ae_kernel_create(&set->kernel, &plan->compute->queue, program, "pack_operand", 1, error);
}

bool ae_cpu_operands_refresh(ae_cpu_operands *set, const ae_device_plan *plan, ae_error *error) {
    if (set->filled && plan->operands_unchanged)
        return true;
    set->filled = false;
    for (const ae_cpu_operand *operand = set->operands; operand < set->operands + set->count; operand++) {
        const cl_uint rows = (cl_uint)operand->matrix.rows, columns = (cl_uint)operand->matrix.columns;
        const ae_argument arguments[] = {AE_BUFFER(set->buffer), AE_BUFFER(plan->slots[operand->place.slot]),
                                         AE_ARGUMENT(operand->place), AE_ARGUMENT(rows),
                                         AE_ARGUMENT(columns)};
        if (operand->external && !(ae_kernel_bind(&set->kernel, 0, arguments, AE_COUNT(arguments), error) &&
                                   ae_launch(&plan->compute->queue, &set->kernel,
                                             ae_divide_up(rows, AE_STRIP), "pack an operand", error)))
            return false;
    }
    set->filled = true;
    return true;
}

void ae_cpu_operands_release(ae_cpu_operands *set) {
    ae_kernel_destroy(&set->kernel);
    ae_buffer_destroy(set->buffer);
    free(set->operands);
}
