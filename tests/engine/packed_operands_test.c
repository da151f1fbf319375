/* A plan of one op packs its operands afresh, and cases_test.c checks those against double precision. These
 * tests hold whole steps, which keep their copies current, against such plans. */
#include "engine/plan.h"
#include "kernel_forms.h"
#include "ops/epilogues.h"
#include "support.h"

enum { OPS = 6, STEPS = 3 };

/* A layer with tied weights, whose activations are in a buffer of their own. */
typedef struct {
    ae_arena kept, workspace;
    ae_matrix data, weights, velocity, squares, bias_gradient, input, hidden, output, back;
    ae_op ops[OPS];
    ae_step steps[STEPS];
} tied_layer;

/* A GPU's order of summing depends on the plan. */
static ae_compute *on_cpu(ae_compute *compute) {
    return compute && ae_compute_on_cpu(compute) ? compute : NULL;
}

static void fill_randomly(ae_compute *compute, ae_matrix matrix, uint64_t seed, double low, double high) {
    put_matrix(compute, matrix, random_values(seed, matrix.rows * matrix.columns, low, high));
}

/* The second batch is short, and the third has few enough rows to be read in place. */
static tied_layer *make_layer(ae_compute *compute, size_t rows, size_t inputs, size_t units) {
    tied_layer *self = scratch(1, sizeof *self);
    ae_arena_add(&self->kept, &self->data, rows, inputs);
    ae_arena_add(&self->kept, &self->weights, inputs, units);
    ae_arena_add(&self->kept, &self->velocity, inputs, units);
    ae_arena_add(&self->kept, &self->squares, inputs, units);
    ae_arena_add(&self->kept, &self->bias_gradient, 1, units);
    ae_arena_add(&self->workspace, &self->input, rows, inputs);
    ae_arena_add(&self->workspace, &self->hidden, rows, units);
    ae_arena_add(&self->workspace, &self->output, rows, inputs);
    ae_arena_add(&self->workspace, &self->back, rows, units);
    OK(ae_arena_commit(&self->kept, &compute->queue, "the weights", &error) &&
       ae_arena_commit(&self->workspace, &compute->queue, "the activations", &error));
    fill_randomly(compute, self->data, 1, -1, 1);
    fill_randomly(compute, self->weights, 2, -0.1, 0.1);
    const ae_op ops[OPS] = {
        ae_op_batched(
            ae_op_activate("input", ae_elements(self->data), AE_NO_MATRIX, AE_RECTIFIED, self->input)),
        ae_op_batched(ae_op_activate("up", ae_product(self->input, self->weights), AE_NO_MATRIX, AE_LOGISTIC,
                                     self->hidden)),
        ae_op_batched(
            ae_op_store("down", ae_product_transposing_b(self->hidden, self->weights), self->output)),
        ae_op_batched(ae_op_activation_gradient("back", ae_product(self->output, self->weights), AE_LOGISTIC,
                                                self->hidden, self->back)),
        ae_op_update("weights", ae_product_transposing_a(self->input, self->back), AE_ADAM_UPDATE,
                     (ae_update_parameters){0, 0.5F, 1e-3F}, self->weights, self->velocity, self->squares),
        ae_op_accumulate("bias", ae_column_sums(self->back), self->bias_gradient)};
    memcpy(self->ops, ops, sizeof ops);
    const size_t batches[STEPS] = {rows, rows - rows / 2, ae_min(rows, 3)};
    for (size_t i = 0; i < STEPS; i++)
        self->steps[i] = (ae_step){
            .rows = (ae_word)batches[i], .rate = 0.01F, .momentum = 0.5F, .unbias1 = 1, .unbias2 = 1};
    return self;
}

static ae_plan *plan_of(ae_compute *compute, const ae_op *list, size_t count, cl_mem scratch_buffer) {
    ae_ops ops = {.scratch = scratch_buffer};
    for (size_t i = 0; i < count; i++)
        ae_ops_add(&ops, list[i]);
    ae_plan *plan = ae_plan_create(compute, &ops, compute->precision, &error);
    OK(plan);
    return plan;
}

static void run_op_by_op(ae_compute *compute, const ae_op *list, size_t count, const ae_step *step) {
    for (size_t i = 0; i < count; i++) {
        ae_plan *plan = plan_of(compute, &list[i], 1, NULL);
        OK(ae_plan_run(plan, step, 1, NULL, &error));
        ae_plan_destroy(plan);
    }
}

static void expect_same(ae_compute *compute, ae_matrix found, ae_matrix expected) {
    ck_assert(memcmp(get_matrix(compute, found), get_matrix(compute, expected),
                     found.rows * found.columns * sizeof(double)) == 0);
}

static void compare_steps(ae_compute *compute, size_t rows, size_t inputs, size_t units) {
    tied_layer *whole = make_layer(compute, rows, inputs, units),
               *apart = make_layer(compute, rows, inputs, units);
    ae_plan *plan = plan_of(compute, whole->ops, OPS, whole->workspace.buffer);
    ae_plan_keep_operands(plan);
    OK(ae_plan_run(plan, whole->steps, STEPS - 1, NULL, &error));
    ae_plan_keep_operands(plan);
    OK(ae_plan_run(plan, whole->steps + STEPS - 1, 1, NULL, &error));
    ae_plan_destroy(plan);
    for (size_t i = 0; i < STEPS; i++)
        run_op_by_op(compute, apart->ops, OPS, &apart->steps[i]);
    expect_same(compute, whole->weights, apart->weights);
    expect_same(compute, whole->velocity, apart->velocity);
    const double *found = get_matrix(compute, whole->bias_gradient),
                 *expected = get_matrix(compute, apart->bias_gradient);
    for (size_t unit = 0; unit < units; unit++)
        ck_assert_double_eq_tol(found[unit], expected[unit], 1e-4 * (1 + fabs(expected[unit])));
}

TESTS(steps_that_keep_their_operands_packed_match_steps_that_pack_afresh, CPU_FORM_COUNT) {
    ae_compute *compute = on_cpu(open_form(_i));
    if (!compute)
        return;
    compare_steps(compute, 5, 7, 3);
    compare_steps(compute, 203, 301, 37);
    compare_steps(compute, 41, 35, 1101);
    for (uint64_t seed = 0; seed < 6; seed++) {
        const double *sizes = random_values(seed + 10 * (uint64_t)_i, 3, 1, 170);
        compare_steps(compute, (size_t)sizes[0], (size_t)sizes[1], (size_t)sizes[2]);
    }
}

TEST(weights_written_between_runs_are_packed_again) {
    ae_compute *compute = on_cpu(open_compute(FUSED));
    if (!compute)
        return;
    tied_layer *whole = make_layer(compute, 37, 45, 19), *apart = make_layer(compute, 37, 45, 19);
    ae_plan *plan = plan_of(compute, whole->ops, 2, NULL);
    ae_plan_keep_operands(plan);
    OK(ae_plan_run(plan, whole->steps, 1, NULL, &error));
    fill_randomly(compute, whole->weights, 3, -1, 1);
    fill_randomly(compute, apart->weights, 3, -1, 1);
    OK(ae_plan_run(plan, whole->steps, 1, NULL, &error));
    ae_plan_destroy(plan);
    run_op_by_op(compute, apart->ops, 2, apart->steps);
    expect_same(compute, whole->hidden, apart->hidden);
}

TEST(an_operand_that_is_written_in_parts_is_packed_before_its_product) {
    ae_compute *compute = on_cpu(open_compute(FUSED));
    if (!compute)
        return;
    tied_layer *layers[] = {make_layer(compute, 75, 45, 19), make_layer(compute, 75, 45, 19)};
    for (size_t i = 0; i < AE_COUNT(layers); i++)
        layers[i]->ops[0] = ae_op_accumulate("some rows", ae_elements(ae_matrix_rows(layers[i]->data, 0, 41)),
                                             ae_matrix_rows(layers[i]->input, 3, 41));
    ae_plan *plan = plan_of(compute, layers[0]->ops, OPS, layers[0]->workspace.buffer);
    OK(ae_plan_run(plan, layers[0]->steps, STEPS, NULL, &error));
    ae_plan_destroy(plan);
    for (size_t i = 0; i < STEPS; i++)
        run_op_by_op(compute, layers[1]->ops, OPS, &layers[1]->steps[i]);
    expect_same(compute, layers[0]->weights, layers[1]->weights);
}

TESTS(a_row_gives_the_same_bytes_alone_and_in_a_large_batch, CPU_FORM_COUNT) {
    ae_compute *compute = on_cpu(open_form(_i));
    if (!compute)
        return;
    const tied_layer *many = make_layer(compute, 41, 601, 77);
    run_op_by_op(compute, many->ops, 2, many->steps);
    for (size_t rows = 1; rows <= 9; rows++) {
        const tied_layer *few = make_layer(compute, rows, 601, 77);
        run_op_by_op(compute, few->ops, 2, few->steps);
        expect_same(compute, few->hidden, ae_matrix_rows(many->hidden, 0, rows));
    }
}
