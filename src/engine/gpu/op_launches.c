#include "engine/gpu/op_launches.h"

#include <stdio.h>

#include "base/memory.h"
#include "engine/gpu/geometry.h"
#include "engine/gpu/top_k_launches.h"

typedef struct {
    ae_kernel kernel; /* with no handle if the op runs as tiles */
    size_t items;
    bool is_skipped; /* because the op before it does its work */
    ae_label label;
} op_launch;

struct ae_op_launches {
    const ae_device_plan *plan;
    ae_top_k_launches *top_k; /* which stand for the ops from `count` on, if there are any */
    size_t count;
    op_launch all[];
};

/* What a kernel has a work item, or several, for. */
typedef enum { BY_VECTOR, BY_ENTRY, BY_FEW_PARTS, BY_MANY_PARTS, BY_ROW } division;

typedef struct {
    const char *name;
    ae_source_kind source;
    ae_epilogue_kind epilogue;
    division work;
} op_kernel;

static const op_kernel KERNELS[] = {
    {"gather_rows", AE_FROM_ROWS, AE_STORE, BY_VECTOR},
    {"clear", AE_FROM_NOTHING, AE_STORE, BY_VECTOR},
    {"normalise", AE_FROM_FIRST_COLUMN, AE_NORMALISE, BY_VECTOR},
    {"revive_units", AE_FROM_MATRIX, AE_REVIVE, BY_VECTOR},
    {"mark_entries", AE_FROM_MARKS, AE_STORE, BY_ENTRY},
    {"transpose_entries", AE_FROM_TRANSPOSITION, AE_STORE, BY_ENTRY},
    {"chunk_maxima", AE_FROM_CHUNK_MAXIMA, AE_STORE, BY_FEW_PARTS},
    {"sparse_sums", AE_FROM_SPARSE_SUMS, AE_STORE, BY_FEW_PARTS},
    {"update_by_sparse_sums", AE_FROM_SPARSE_SUMS, AE_ADAM_UPDATE, BY_FEW_PARTS},
    {"sampled_product", AE_FROM_SAMPLED_PRODUCT, AE_STORE, BY_MANY_PARTS},
    {"row_sums", AE_FROM_ROW_SUM, AE_STORE, BY_MANY_PARTS},
    {"row_errors", AE_FROM_ROW_ERROR, AE_STORE, BY_MANY_PARTS},
    {"sparse_product", AE_FROM_SPARSE_PRODUCT, AE_STORE, BY_VECTOR},
    {"sparse_forward", AE_FROM_SPARSE_PRODUCT, AE_ACTIVATE, BY_VECTOR},
    {"sparse_loss", AE_FROM_SPARSE_PRODUCT, AE_LOSS_GRADIENT, BY_VECTOR},
    {"sparse_update", AE_FROM_SPARSE_PRODUCT, AE_ADAM_UPDATE, BY_VECTOR},
    {"largest_values", AE_FROM_LARGEST, AE_STORE, BY_ROW}};

static const op_kernel *kernel_for(const ae_record *op) {
    for (const op_kernel *kernel = KERNELS; kernel < KERNELS + AE_COUNT(KERNELS); kernel++)
        if (kernel->source == op->source && kernel->epilogue == op->epilogue.kind && !op->transpose_a)
            return kernel;
    return NULL;
}

static size_t items_for(division work, size_t rows, size_t columns) {
    const size_t vectors = ae_divide_up(columns, 4), elements = rows * (columns == 1 ? 1 : 4 * vectors);
    return (size_t[]){[BY_VECTOR] = rows * vectors,
                      [BY_ENTRY] = rows * columns,
                      [BY_FEW_PARTS] = elements * FEW_PARTS,
                      [BY_MANY_PARTS] = elements * WARP_SIZE,
                      [BY_ROW] = rows * WARP_SIZE}[work];
}

/* A launch is worth its cost if a sparse op gives each multiprocessor enough multiply-adds. A check, which
 * asks for few groups, also gets these kernels for small ops, so that it reaches them all. */
bool ae_prefers_op_launches(const ae_device_plan *plan) {
    const double LEAST_A_GROUP = 2e5, least = LEAST_A_GROUP * (double)ae_compute_groups(plan->compute);
    bool all_have_kernels = true;
    for (const ae_record *op = plan->records; op < plan->records + plan->ops.count; op++) {
        if (kernel_for(op) && AE_SOURCES[op->source].has_length &&
            (double)op->rows * op->columns * op->depth >= least)
            return true;
        all_have_kernels = all_have_kernels && kernel_for(op);
    }
    return all_have_kernels && plan->compute->most_groups;
}

_Static_assert(AE_LONG_CHUNK == WARP_COLUMNS, "a product could never find its own maxima");

/* Whether the product before this op can find the op's maxima. A large tile holds whole chunks in local
 * memory, which saves reading all the net inputs again. */
static bool follows_from_product(const ae_device_plan *plan, const ae_gpu_variant *variant, size_t index) {
    const ae_record *next = &plan->records[index], *op = next - 1;
    return variant->large_batch && op->source == AE_FROM_PRODUCT && op->epilogue.kind == AE_ACTIVATE &&
           op->epilogue.activation == AE_LINEAR && op->inputs == 1 && !op->in[0].stride && op->outputs == 1 &&
           !op->out[0].packed && variant->tile_of(plan, op).columns % WARP_COLUMNS == 0 &&
           next->source == AE_FROM_CHUNK_MAXIMA && next->epilogue.kind == AE_STORE && !next->batched &&
           !next->out[0].packed && next->parameters.sparse.chunk == WARP_COLUMNS &&
           ae_same_matrix(plan->ops.items[index - 1].out[0], plan->ops.items[index].source.a[0]);
}

static cl_program build_program(const ae_device_plan *plan, const ae_gpu_variant *variant, ae_error *error) {
    char defines[sizeof(ae_defines) + 64];
    snprintf(defines, sizeof defines, "%s -DPRIVATE_DESCRIPTIONS -DLARGE_BATCH=%d",
             ae_mma_defines(plan->compute, plan->precision).text, variant->large_batch);
    return ae_plan_program(
        plan, (const char *[]){"engine/gpu/geometry.h", "gpu/packed_operands.cl", "gpu/op_kernels.cl", NULL},
        defines, error);
}

/* An op whose kernel cannot have its whole group runs as tiles. */
static bool create_kernel(op_launch *launch, const ae_record *op, ae_queue *queue, cl_program program,
                          ae_error *error) {
    const op_kernel *kernel = kernel_for(op);
    if (!kernel)
        return true;
    const size_t group = kernel->work == BY_ROW                 ? WARP_SIZE
                         : op->source == AE_FROM_SPARSE_PRODUCT ? LIST_GROUP_SIZE
                                                                : GROUP_SIZE;
    launch->items = items_for(kernel->work, op->rows, op->columns);
    if (!ae_kernel_create(&launch->kernel, queue, program, kernel->name, group, error))
        return false;
    if (launch->kernel.group != group)
        ae_kernel_destroy(&launch->kernel);
    return true;
}

bool ae_op_launches_create(ae_op_launches **launches, ae_device_plan *plan, const ae_gpu_variant *variant,
                           ae_error *error) {
    const size_t count = ae_top_k_first_op(plan, variant);
    ae_op_launches *self = *launches = ae_alloc(1, sizeof *self + count * sizeof *self->all, error);
    cl_program program = self ? build_program(plan, variant, error) : NULL;
    if (!program)
        return false;
    self->plan = plan;
    self->count = count;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        self->all[i].label = ae_op_label(&plan->ops.items[i]);
        if (i > 0 && follows_from_product(plan, variant, i)) {
            plan->records[i - 1].finds_maxima = self->all[i].is_skipped = true;
            plan->records[i - 1].out[1] = plan->records[i].out[0];
        } else {
            ok = create_kernel(&self->all[i], &plan->records[i], &plan->compute->queue, program, error);
        }
    }
    return ok && ae_top_k_launches_create(&self->top_k, plan, variant, error);
}

void ae_op_launches_release(ae_op_launches *self) {
    if (!self)
        return;
    for (size_t i = 0; i < self->count; i++)
        ae_kernel_destroy(&self->all[i].kernel);
    ae_top_k_launches_release(self->top_k);
    free(self);
}

/* All of OP_ARGUMENTS but the first. */
static bool bind(const ae_kernel *kernel, const ae_device_plan *plan, const ae_record *op, cl_mem operands,
                 ae_error *error) {
    const ae_place places[] = {op->a[0],  op->a[1],  op->b[0],   op->b[1],   op->in[0],
                               op->in[1], op->in[2], op->out[0], op->out[1], op->out[2]};
    ae_argument arguments[3 + AE_COUNT(places)] = {AE_BUFFER(plan->device_steps), AE_ARGUMENT(*op),
                                                   AE_BUFFER(operands)};
    for (size_t i = 0; i < AE_COUNT(places); i++)
        arguments[3 + i] = AE_BUFFER(plan->slots[places[i].slot]);
    return ae_kernel_bind(kernel, 1, arguments, AE_COUNT(arguments), error);
}

bool ae_op_launches_run(const ae_op_launches *self, const ae_schedule_tables *tables,
                        const ae_kernel *for_tiles, cl_mem operands, cl_mem failures, size_t count,
                        ae_error *error) {
    const ae_device_plan *plan = self->plan;
    bool ok = !self->top_k || ae_top_k_launches_bind(self->top_k, operands, failures, error);
    for (size_t i = 0; ok && i < self->count; i++)
        ok = !self->all[i].kernel.handle ||
             bind(&self->all[i].kernel, plan, &plan->records[i], operands, error);
    for (cl_uint step = 0; ok && step < count; step++) {
        for (size_t i = 0; ok && i < self->count; i++) {
            const op_launch *own = &self->all[i];
            if (own->is_skipped)
                continue;
            ok = own->kernel.handle
                     ? ae_kernel_bind(&own->kernel, 0, &AE_ARGUMENT(step), 1, error) &&
                           ae_launch(&plan->compute->queue, &own->kernel, own->items, own->label.text, error)
                     : ae_schedule_launch_phase(tables, plan, for_tiles, &tables->ops[i], step, error);
        }
        ok = ok && (!self->top_k || ae_top_k_launches_queue(self->top_k, step, error));
    }
    return ok;
}
