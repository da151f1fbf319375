#include "engine/plan.h"

#include "ops/epilogues.h"
#include "support.h"

static ae_matrix matrix_on(ae_compute *compute, size_t rows, size_t columns) {
    ae_matrix matrix;
    OK(ae_matrix_create(&matrix, &compute->queue, rows, columns, "the test's rows", &error));
    return matrix;
}

static ae_plan *plan_of(ae_compute *compute, const ae_op *list, size_t count) {
    ae_ops ops = {0};
    for (size_t i = 0; i < count; i++)
        ae_ops_add(&ops, list[i]);
    return ae_plan_create(compute, &ops, AE_FP32, &error);
}

static void expect_refusal(ae_compute *compute, const ae_op *list, size_t count, const char *reason) {
    ck_assert_ptr_null(plan_of(compute, list, count));
    ck_assert_int_eq(error.status, AE_DEVICE);
    MENTIONS(error.message, list[count - 1].name);
    MENTIONS(error.message, reason);
}

TESTS(a_malformed_op_is_an_error_that_names_it, ENGINE_COUNT) {
    ae_compute *compute = open_compute((engine_kind)_i);
    const ae_matrix a = matrix_on(compute, 3, 5), b = matrix_on(compute, 5, 7), c = matrix_on(compute, 3, 7);
    ae_op third_input = ae_op_activation_gradient("slope", ae_product(a, b), AE_LOGISTIC, c, c),
          transposed = ae_op_store("both", ae_product_transposing_a(a, b), c),
          moved = ae_op_update("update", ae_elements(c), AE_MOMENTUM_UPDATE, (ae_update_parameters){0}, c, c,
                               AE_NO_MATRIX);
    ae_matrix unaligned = ae_matrix_rows(c, 0, 1);
    third_input.in[2] = c;
    transposed.source.transpose_b = true;
    moved.out[1] = matrix_on(compute, 3, 7);
    unaligned.offset++;
    const struct {
        ae_op op;
        const char *reason;
    } faults[] = {{third_input, "cannot take input 2"},
                  {transposed, "cannot transpose both"},
                  {moved, "works in place"},
                  {ae_op_store("depth", ae_product(a, a), c), "do not give 3 x 7 sums"},
                  {ae_op_store("operand", ae_product(a, AE_NO_MATRIX), c), "missing"},
                  {ae_op_store("terms", ae_difference(ae_product(a, b), ae_product(a, b)), c), "second term"},
                  {ae_op_store("nowhere", ae_elements(c), AE_NO_MATRIX), "needs output 0"},
                  {ae_op_add("addend", ae_elements(c), a, c), "port 0 does not have 3 x 7"},
                  {ae_op_store("offset", ae_elements(unaligned), c), "multiples of 16"}};
    for (size_t i = 0; i < AE_COUNT(faults); i++)
        expect_refusal(compute, &faults[i].op, 1, faults[i].reason);
}

TESTS(a_plan_may_use_every_slot_and_no_more, ENGINE_COUNT) {
    ae_compute *compute = open_compute((engine_kind)_i);
    ae_op copies[AE_SLOTS];
    ae_matrix matrices[AE_SLOTS + 1] = {matrix_on(compute, 1, 1)};
    put_matrix(compute, matrices[0], (double[]){42});
    for (size_t i = 0; i < AE_SLOTS; i++)
        copies[i] = ae_op_store("copy", ae_elements(matrices[i]), matrices[i + 1] = matrix_on(compute, 1, 1));
    expect_refusal(compute, copies, AE_SLOTS, "limit of 16 buffers");
    ae_plan *plan = plan_of(compute, copies, AE_SLOTS - 1);
    OK(plan && ae_plan_run(plan, &(ae_step){0}, 1, NULL, &error));
    ck_assert_double_eq(*get_matrix(compute, matrices[AE_SLOTS - 1]), 42);
    ae_plan_destroy(plan);
}

TEST(the_gpu_engine_refuses_a_plan_that_would_leave_an_operand_stale) {
    ae_compute *compute = open_compute(FUSED_AS_GPU);
    const ae_matrix a = matrix_on(compute, 5, 5), b = matrix_on(compute, 5, 5), c = matrix_on(compute, 5, 5),
                    row = ae_matrix_rows(a, 1, 1);
    const ae_op product = ae_op_store("product", ae_product(a, a), c);
    expect_refusal(compute, (ae_op[]){product, ae_op_store("slice", ae_column_sums(b), row)}, 2,
                   "written whole");
    expect_refusal(compute,
                   (ae_op[]){product, ae_op_update("update", ae_elements(c), AE_MOMENTUM_UPDATE,
                                                   (ae_update_parameters){0}, b, a, AE_NO_MATRIX)},
                   2, "output 1 cannot be");
}

TEST(a_plan_compiles_the_common_ops_and_those_that_it_uses) {
    const ae_matrix none = AE_NO_MATRIX;
    ae_op list[] = {ae_op_activate("forward", ae_product(none, none), none, AE_LOGISTIC, none),
                    ae_op_activate("tanh", ae_first_column(none), none, AE_TANH, none)};
    ae_op_set expected = ae_common_ops(), used = ae_ops_used(&(ae_ops){.items = list, .count = 1});
    ck_assert_mem_eq(&used, &expected, sizeof used);
    ck_assert(!(used.activations >> AE_TANH & 1) && !(used.sources >> AE_FROM_FIRST_COLUMN & 1));
    expected.activations |= 1U << AE_TANH;
    expected.sources |= 1U << AE_FROM_FIRST_COLUMN;
    used = ae_ops_used(&(ae_ops){.items = list, .count = 2});
    ck_assert_mem_eq(&used, &expected, sizeof used);
}

TEST(an_arena_with_too_many_matrices_is_an_error) {
    ae_arena *arena = scratch(1, sizeof *arena);
    ae_matrix *matrices = scratch(AE_COUNT(arena->members) + 1, sizeof *matrices);
    for (size_t i = 0; i <= AE_COUNT(arena->members); i++)
        ae_arena_add(arena, &matrices[i], 1, 1);
    ck_assert(!ae_arena_commit(arena, &open_compute(CLBLAST)->queue, "the rows", &error));
    MENTIONS(error.message, "513 matrices");
}
