#include "engine/gpu/top_k_launches.h"

#include <stdio.h>

#include "base/memory.h"
#include "engine/gpu/geometry.h"
#include "engine/gpu/top_k_record.h"

/* ---- Recognising the step ---- */

typedef enum {
    NET_INPUTS,
    MAXIMA,
    LARGEST,
    DECODING,
    ERRORS,
    CLEARED_MARKS,
    CLEARED_LISTS,
    MARKS,
    LISTS,
    CODE_DELTA,
    LISTED_DELTAS,
    DECODER,
    OUTPUT_BIAS,
    ENCODER,
    CODE_BIAS,
    FIRINGS,
    SQUARES,
    NORMALISING,
    REVIVAL,
    OP_COUNT
} step_op;

static const struct {
    ae_source_kind source;
    ae_epilogue_kind epilogue;
} STEP[OP_COUNT] = {[NET_INPUTS] = {AE_FROM_PRODUCT, AE_ACTIVATE},
                    [MAXIMA] = {AE_FROM_CHUNK_MAXIMA, AE_STORE},
                    [LARGEST] = {AE_FROM_LARGEST, AE_STORE},
                    [DECODING] = {AE_FROM_SPARSE_PRODUCT, AE_LOSS_GRADIENT},
                    [ERRORS] = {AE_FROM_ROW_ERROR, AE_STORE},
                    [CLEARED_MARKS] = {AE_FROM_NOTHING, AE_STORE},
                    [CLEARED_LISTS] = {AE_FROM_NOTHING, AE_STORE},
                    [MARKS] = {AE_FROM_MARKS, AE_STORE},
                    [LISTS] = {AE_FROM_TRANSPOSITION, AE_STORE},
                    [CODE_DELTA] = {AE_FROM_SAMPLED_PRODUCT, AE_STORE},
                    [LISTED_DELTAS] = {AE_FROM_TRANSPOSITION, AE_STORE},
                    [DECODER] = {AE_FROM_SPARSE_PRODUCT, AE_ADAM_UPDATE},
                    [OUTPUT_BIAS] = {AE_FROM_COLUMN_SUM, AE_ADAM_UPDATE},
                    [ENCODER] = {AE_FROM_SPARSE_PRODUCT, AE_ADAM_UPDATE},
                    [CODE_BIAS] = {AE_FROM_SPARSE_SUMS, AE_ADAM_UPDATE},
                    [FIRINGS] = {AE_FROM_SPARSE_SUMS, AE_STORE},
                    [SQUARES] = {AE_FROM_ROW_SUM, AE_STORE},
                    [NORMALISING] = {AE_FROM_FIRST_COLUMN, AE_NORMALISE},
                    [REVIVAL] = {AE_FROM_MATRIX, AE_REVIVE}};

typedef struct {
    const ae_record *ops[OP_COUNT]; /* without revival, its two are NULL */
    size_t rows, width, units, active;
} top_k_step;

static bool recognise(const ae_device_plan *plan, top_k_step *step) {
    size_t left = plan->ops.count;
    *step = (top_k_step){0};
    for (size_t i = OP_COUNT; i-- > 0;)
        if (left && plan->records[left - 1].source == STEP[i].source &&
            plan->records[left - 1].epilogue.kind == STEP[i].epilogue)
            step->ops[i] = &plan->records[--left];
        else if (i != FIRINGS && i != REVIVAL)
            return false;
    step->rows = step->ops[DECODING]->rows;
    step->width = step->ops[DECODING]->columns;
    step->units = step->ops[NET_INPUTS]->columns;
    step->active = step->ops[LARGEST]->parameters.sparse.most;
    return ae_compute_device(plan->compute)->largest_group >= GROUP_SIZE;
}

static bool has_own_selection(const top_k_step *step, const ae_gpu_variant *variant) {
    return variant->large_batch && variant->needs_sm_90a && step->active <= MOST_ACTIVE &&
           step->units >= FEWEST_UNITS && step->units <= 1 << UNIT_BITS;
}

size_t ae_top_k_first_op(const ae_device_plan *plan, const ae_gpu_variant *variant) {
    top_k_step step;
    return recognise(plan, &step)
               ? (size_t)(step.ops[has_own_selection(&step, variant) ? NET_INPUTS : DECODING] - plan->records)
               : plan->ops.count;
}

/* ---- Its launches ---- */

typedef struct {
    const char *name;
    size_t group, groups;
    ae_kernel kernel; /* with no handle if the ops before do its work */
} launch;

enum { SELECTING_LAUNCHES = 2, LAUNCH_COUNT = 7 };

struct ae_top_k_launches {
    const ae_device_plan *plan;
    ae_top_k_record record;
    ae_arena scratch;
    ae_matrix firings, segment_count, first_segments, segment_units, segment_sums, segment_biases,
        bias_gradients;
    launch all[LAUNCH_COUNT];
};

static size_t most_segments(const top_k_step *step) {
    return ae_divide_up(step->rows * step->active, SEGMENT_LENGTH);
}

static bool create_scratch(ae_top_k_launches *self, const top_k_step *step, ae_error *error) {
    ae_arena_add(&self->scratch, &self->firings, 1, step->units);
    ae_arena_add(&self->scratch, &self->segment_count, 1, 1);
    ae_arena_add(&self->scratch, &self->first_segments, 1, step->units);
    ae_arena_add(&self->scratch, &self->segment_units, 1, most_segments(step));
    ae_arena_add(&self->scratch, &self->segment_sums, 2 * most_segments(step), step->width);
    ae_arena_add(&self->scratch, &self->segment_biases, 1, most_segments(step));
    ae_arena_add(&self->scratch, &self->bias_gradients, 1, step->units);
    return ae_arena_commit(&self->scratch, &self->plan->compute->queue, "a batch's partial gradients", error);
}

static ae_place place_of(ae_matrix matrix) {
    return (ae_place){.offset = (ae_word)matrix.offset, .stride = (ae_word)matrix.stride};
}

static ae_adam_parameter parameter_of(const ae_record *update) {
    return (ae_adam_parameter){update->out[0], {update->out[1], update->out[2]}, update->epilogue.of.update};
}

static ae_top_k_record record_of(const ae_top_k_launches *self, const ae_record *const *ops) {
    const ae_record revival = ops[REVIVAL] ? *ops[REVIVAL] : (ae_record){0};
    return (ae_top_k_record){.encoder = parameter_of(ops[ENCODER]),
                             .code_bias = parameter_of(ops[CODE_BIAS]),
                             .decoder = parameter_of(ops[DECODER]),
                             .output_bias = parameter_of(ops[OUTPUT_BIAS]),
                             .idleness = revival.out[0],
                             .revival = revival.epilogue.of.revive,
                             .input = ops[NET_INPUTS]->a[0],
                             .gradient_input = ops[ENCODER]->b[0],
                             .target = ops[DECODING]->in[0],
                             .net_inputs = ops[NET_INPUTS]->out[0],
                             .values = ops[LARGEST]->out[0],
                             .columns = ops[LARGEST]->out[1],
                             .delta = ops[DECODING]->out[1],
                             .code_delta = ops[CODE_DELTA]->out[0],
                             .marks = ops[MARKS]->out[0],
                             .lists = ops[LISTS]->out[1],
                             .firings = place_of(self->firings),
                             .segment_count = place_of(self->segment_count),
                             .first_segments = place_of(self->first_segments),
                             .segment_units = place_of(self->segment_units),
                             .segment_sums = place_of(self->segment_sums),
                             .segment_biases = place_of(self->segment_biases),
                             .bias_gradients = place_of(self->bias_gradients),
                             .errors = ops[ERRORS]->out[0]};
}

/* The fewest whole warps that go along a row in the fewest passes. */
static size_t items_along(size_t width) {
    const size_t vectors = ae_divide_up(width, 4);
    return ae_round_up(ae_divide_up(vectors, ae_divide_up(vectors, GROUP_SIZE)), WARP_SIZE);
}

static cl_program build_program(const ae_device_plan *plan, const top_k_step *step,
                                const ae_gpu_variant *variant, ae_error *error) {
    char defines[sizeof(ae_defines) + 256];
    snprintf(defines, sizeof defines,
             "%s -DLARGE_BATCH=%d -DROWS=%zu -DWIDTH=%zu -DUNITS=%zu -DACTIVE=%zu -DITEMS=%zu -DREVIVES=%d",
             ae_mma_defines(plan->compute, plan->precision).text, variant->large_batch, step->rows,
             step->width, step->units, step->active, items_along(step->width), step->ops[REVIVAL] != NULL);
    /* The list ends early without the selection. */
    const char *files[] = {"engine/gpu/geometry.h",
                           "engine/gpu/top_k_record.h",
                           "gpu/packed_operands.cl",
                           "gpu/top_k_step.cl",
                           has_own_selection(step, variant) ? "gpu/sm_90a.cl" : NULL,
                           "gpu/warpgroup.cl",
                           "gpu/top_k_selection.cl",
                           NULL};
    return ae_plan_program(plan, files, defines, error);
}

static bool create_kernels(ae_top_k_launches *self, const top_k_step *step, const ae_gpu_variant *variant,
                           ae_error *error) {
    ae_compute *compute = self->plan->compute;
    const size_t items = items_along(step->width);
    const launch launches[LAUNCH_COUNT] = {
        {"encode_rows", GROUP_SIZE, .groups = ae_compute_groups(compute)},
        {"select_units", WARP_SIZE, .groups = step->rows},
        {"decode_rows", items, .groups = step->rows},
        {"list_entries", GROUP_SIZE, .groups = ae_divide_up(step->rows * step->active, GROUP_SIZE)},
        {"add_up_segments", items, .groups = ae_divide_up(step->width, 4) + most_segments(step)},
        {"update_units", items, .groups = step->units},
        {"update_code_biases", GROUP_SIZE, .groups = ae_divide_up(step->units, (size_t)4 * GROUP_SIZE)}};
    cl_program program = build_program(self->plan, step, variant, error);
    bool ok = program != NULL;
    for (size_t i = has_own_selection(step, variant) ? 0 : SELECTING_LAUNCHES; ok && i < LAUNCH_COUNT; i++) {
        launch *own = &self->all[i];
        *own = launches[i];
        ok =
            ae_kernel_create(&own->kernel, &compute->queue, program, own->name, own->group, error) &&
            (own->kernel.group == own->group ||
             ae_fail(error, AE_DEVICE,
                     "a top-k step needs groups of %zu work items; set device.engine = clblast", own->group));
    }
    return ok;
}

bool ae_top_k_launches_create(ae_top_k_launches **launches, const ae_device_plan *plan,
                              const ae_gpu_variant *variant, ae_error *error) {
    top_k_step step;
    if (!recognise(plan, &step))
        return true;
    ae_top_k_launches *self = *launches = ae_alloc(1, sizeof *self, error);
    if (!self)
        return false;
    self->plan = plan;
    if (!create_scratch(self, &step, error))
        return false;
    self->record = record_of(self, step.ops);
    return create_kernels(self, &step, variant, error);
}

void ae_top_k_launches_release(ae_top_k_launches *self) {
    if (!self)
        return;
    for (size_t i = 0; i < LAUNCH_COUNT; i++)
        ae_kernel_destroy(&self->all[i].kernel);
    ae_arena_release(&self->scratch);
    free(self);
}

bool ae_top_k_launches_bind(const ae_top_k_launches *self, cl_mem operands, cl_mem failures,
                            ae_error *error) {
    const ae_top_k_record *record = &self->record;
    const cl_mem *slots = self->plan->slots;
    const ae_argument arguments[] = {AE_BUFFER(self->plan->device_steps),
                                     AE_ARGUMENT(*record),
                                     AE_BUFFER(slots[record->delta.slot]),
                                     AE_BUFFER(slots[record->encoder.value.slot]),
                                     AE_BUFFER(slots[record->encoder.moments[0].slot]),
                                     AE_BUFFER(self->scratch.buffer),
                                     AE_BUFFER(slots[record->errors.slot]),
                                     AE_BUFFER(operands),
                                     AE_BUFFER(failures)};
    bool ok = true;
    for (const launch *own = self->all; ok && own < self->all + LAUNCH_COUNT; own++)
        ok = !own->kernel.handle || ae_kernel_bind(&own->kernel, 1, arguments, AE_COUNT(arguments), error);
    return ok;
}

bool ae_top_k_launches_queue(const ae_top_k_launches *self, cl_uint step, ae_error *error) {
    bool ok = true;
    for (const launch *own = self->all; ok && own < self->all + LAUNCH_COUNT; own++)
        ok = !own->kernel.handle || (ae_kernel_bind(&own->kernel, 0, &AE_ARGUMENT(step), 1, error) &&
                                     ae_launch(&self->plan->compute->queue, &own->kernel,
                                               own->groups * own->group, own->name, error));
    return ok;
}
