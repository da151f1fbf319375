/* Lays a case out in one buffer, runs it on both sides, and compares. */
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "check/cases.h"
#include "check/layout.h"
#include "check/reference.h"
#include "engine/plan.h"
#include "ops/epilogues.h"

enum { FIRST_ROW = 3 };

static void place_operands(layout *test, const ae_case *spec, ae_case_size size) {
    ae_op *op = &test->op;
    const bool gaps = spec->flags & AE_CASE_GAPS;
    for (size_t term = 0; term < (spec->flags & AE_CASE_TWO_TERMS ? 2U : 1U); term++) {
        if (spec->source == AE_FROM_PRODUCT) {
            place(test, &op->source.a[term], op->source.transpose_a ? size.depth : size.rows,
                  op->source.transpose_a ? size.rows : size.depth,
                  spec->flags & AE_CASE_SPARSE ? SPARSE : SIGNED);
            place(test, &op->source.b[term], op->source.transpose_b ? size.columns : size.depth,
                  op->source.transpose_b ? size.depth : size.columns, SIGNED);
        } else if (spec->source == AE_FROM_BYTE_ROWS) {
            place(test, &op->source.a[0], test->stored_rows, ae_divide_up(size.columns, sizeof(float)),
                  BYTES);
        } else if (spec->source == AE_FROM_ROWS) {
            place(test, &op->source.a[0], test->stored_rows, size.columns, gaps ? GAPPY : SIGNED);
        } else if (spec->source == AE_FROM_CLASSES) {
            place(test, &op->source.a[0], 1, test->stored_rows, ROW_NUMBERS);
        } else if (spec->source != AE_FROM_NOTHING) {
            const bool positive = spec->epilogue == AE_CLIP || spec->epilogue == AE_SPARSITY,
                       near_one = spec->epilogue == AE_COUNTS || spec->epilogue == AE_NORMALISE;
            place(test, &op->source.a[term], size.rows, size.columns,
                  spec->flags & AE_CASE_SPARSE              ? SPARSE
                  : gaps && spec->source == AE_FROM_COLUMNS ? GAPPY
                  : spec->source == AE_FROM_GROUP_CHOICES   ? COARSE
                  : spec->epilogue == AE_GROUP_STATES       ? KINDS
                  : near_one                                ? NEAR_ONE
                  : positive                                ? POSITIVE
                                                            : SIGNED);
        }
    }
    if (spec->source == AE_FROM_ROW_ERROR || spec->source == AE_FROM_ROW_SUM)
        place(test, &op->source.b[0], size.rows, size.columns,
              gaps                                                                        ? GAPPY
              : spec->reduction == AE_SOFTMAX_LOSS || spec->reduction == AE_MISCLASSIFIED ? ONE_HOT
                                                                                          : SIGNED);
    if (spec->source == AE_FROM_GROUP_ERRORS) {
        place(test, &op->source.b[0], size.rows, size.columns, GROUP_TARGETS);
        place(test, &op->source.b[1], AE_GROUP_FIELDS, size.columns, GROUPS);
    }
    if (spec->source == AE_FROM_GROUP_CHOICES)
        place(test, &op->source.b[1], size.rows, size.columns, COARSE);
    if (spec->source == AE_FROM_GROUP_TOTALS || spec->source == AE_FROM_GROUP_CHOICES)
        place(test, &op->source.b[0], AE_GROUP_FIELDS, size.columns, GROUPS);
    if (spec->source == AE_FROM_COLUMNS)
        place(test, &op->source.b[0], 1, size.columns, COLUMN_NUMBERS);
    if (spec->source == AE_FROM_PICTURES)
        place(test, &op->source.b[0], size.rows, AE_PICTURE_DRAWS, POSITIVE);
    if (spec->flags & AE_CASE_ORDERED)
        place(test, &op->source.b[0], 1, test->stored_rows, ROW_NUMBERS);
}

/* Accumulations, swaps and updates work in place, on this many ports. */
static size_t ports_in_place(ae_epilogue_kind kind) {
    return AE_EPILOGUES[kind].updates || kind == AE_SWAP || kind == AE_ACCUMULATE
               ? AE_EPILOGUES[kind].outputs.most
               : 0;
}

/* For the epilogues whose inputs are always alike. */
static const struct {
    bool listed;
    unsigned single_rows; /* a bit for each port */
    filling contents[AE_PORTS];
} INPUTS[AE_EPILOGUE_COUNT] = {[AE_RAMP] = {true, 7, {SIGNED, POSITIVE, POSITIVE}},
                               [AE_HIDE] = {true, 0, {GAPPY, SIGNED}},
                               [AE_GAUSSIAN_GRADIENT] = {true, 1, {SIGNED, SIGNED, GAPPY}},
                               [AE_GROUP_MEANS] = {true, 2, {SIGNED, KINDS, GAPPY}},
                               [AE_GROUP_STATES] = {true, 2, {POSITIVE, KINDS, SIGNED}},
                               [AE_COUNTS] = {true, 4, {POSITIVE, COUNTS, SIGNED}},
                               [AE_DEVIATION] = {true, 5, {SIGNED, SIGNED, KINDS}},
                               [AE_NORMALISE] = {true, 0, {SIGNED}},
                               [AE_REVIVE] = {true, 0, {POSITIVE, SIGNED}}};

static void place_inputs(layout *test, const ae_case *spec, size_t rows, size_t columns) {
    const ae_epilogue_kind kind = spec->epilogue;
    for (size_t port = 0; INPUTS[kind].listed && port < AE_EPILOGUES[kind].inputs.most; port++)
        place(test, &test->op.in[port], INPUTS[kind].single_rows >> port & 1 ? 1 : rows, columns,
              INPUTS[kind].contents[port]);
    if (kind == AE_LOSS_GRADIENT) {
        place(test, &test->op.in[0], rows, columns, spec->flags & AE_CASE_GAPS ? GAPPY : POSITIVE);
        place(test, &test->op.in[1], 1, columns, SIGNED);
    }
    if (kind == AE_SCALE || kind == AE_FILL || kind == AE_ACTIVATE || kind == AE_TEMPER)
        place(test, &test->op.in[0], 1, columns, SIGNED);
    if (kind == AE_ACTIVATION_GRADIENT || kind == AE_BLEND || kind == AE_CLIP ||
        kind == AE_ADD_ACTIVATION_GRADIENT || kind == AE_SOFTMAX || kind == AE_ACCEPT)
        place(test, &test->op.in[0], rows, columns, spec->activation == AE_LOGISTIC ? POSITIVE : SIGNED);
    if (kind == AE_SCALE || kind == AE_ADD_ACTIVATION_GRADIENT || kind == AE_SOFTMAX)
        place(test, &test->op.in[1], kind == AE_SCALE ? 1 : rows, columns,
              spec->flags & AE_CASE_GAPS ? GAPPY : POSITIVE);
}

static void place_ports(layout *test, const ae_case *spec, ae_case_size size) {
    ae_op *op = &test->op;
    const size_t rows = spec->source == AE_FROM_COLUMN_SUM ? 1 : size.rows,
                 columns = spec->source == AE_FROM_ROW_SUM ? 1 : size.columns;
    for (size_t port = 0; port < ports_in_place(spec->epilogue); port++)
        place(test, &op->out[port], rows, columns, port == 2 ? POSITIVE : SIGNED);
    if (spec->source == AE_FROM_ROW_ERROR)
        place(test, &op->out[0], 1, test->stored_rows, NOT_A_NUMBER);
    else if (!ports_in_place(spec->epilogue))
        place(test, &op->out[0], rows, columns, NOT_A_NUMBER);
    const bool gives_fewer =
        (spec->epilogue == AE_ACTIVATE && spec->state == AE_NO_STATE) || spec->loss == AE_MULTINOMIAL;
    for (size_t port = 1;
         !ports_in_place(spec->epilogue) && port + gives_fewer < AE_EPILOGUES[spec->epilogue].outputs.most;
         port++)
        place(test, &op->out[port], rows, columns, NOT_A_NUMBER);
    place_inputs(test, spec, rows, columns);
}

/* No two parameters are alike, so that a kernel which mixes them up fails. */
static ae_epilogue epilogue_of(const ae_case *spec, size_t batch, uint64_t seed) {
    ae_epilogue epilogue = {spec->epilogue, spec->activation, spec->state, .loss = spec->loss};
    ae_epilogue_set_stream(&epilogue, (ae_stream){seed << 32 | seed, AE_DRAW_HIDDEN_STATES, 2});
    if (AE_EPILOGUES[spec->epilogue].updates) {
        epilogue.of.update = (ae_update_parameters){0.125F, 0.75F, 0.01F};
    } else if (spec->epilogue == AE_MASK) {
        epilogue.of.mask.chance = 0.625F;
        epilogue.of.mask.gain = 0.75F;
    } else if (spec->epilogue == AE_SPARSITY) {
        epilogue.of.sparsity.target = 0.625F;
        epilogue.of.sparsity.cost = 0.75F;
    } else if (spec->epilogue == AE_TEMPER) {
        epilogue.of.temper.beta = 0.625F;
        epilogue.of.temper.per_rate = 0.75F;
    } else if (spec->epilogue == AE_CLIP) {
        epilogue.of.clip.norm = 0.5F / (float)batch;
    } else if (spec->epilogue == AE_ACCEPT) {
        epilogue.of.accept.beta_gap = 0.75F;
    } else if (spec->epilogue == AE_GAUSSIAN_GRADIENT) {
        epilogue.of.gaussian = (ae_gaussian_parameters){0.125F, 1.25F, 0.75F, 0.625F};
    } else if (spec->epilogue == AE_REVIVE) {
        epilogue.of.revive = (ae_revival){4 * (float)batch, 0.375F};
    } else {
        epilogue.of.noise.spread = 1.5F;
    }
    return epilogue;
}

static bool lay_out(layout *test, ae_queue *queue, const ae_case *spec, ae_case_size size, uint64_t seed,
                    ae_error *error) {
    /* The batch is short and part of a larger one, and the counter's high word is in use. */
    test->step =
        (ae_step){FIRST_ROW, (ae_word)(size.rows - size.rows / 5), {7, 1}, 0.25F, 0.875F, 1.5F, 3.0F, 4, 5};
    test->stored_rows = FIRST_ROW + test->step.rows + 2;
    test->op = (ae_op){.name = spec->name,
                       .source = {.kind = spec->source,
                                  .transpose_a = spec->flags & AE_CASE_TRANSPOSE_A,
                                  .transpose_b = spec->flags & AE_CASE_TRANSPOSE_B,
                                  .parameters.row_sum = {spec->reduction, spec->loss, spec->activation}},
                       .epilogue = epilogue_of(spec, test->step.rows + test->step.other_rows, seed),
                       .batched = spec->flags & AE_CASE_BATCHED};
    if (spec->source == AE_FROM_PICTURES) {
        const ae_picture_changes changes = {1, 0.625F, 1 << AE_FLIP_ACROSS | 1 << AE_FLIP_DOWN,
                                            1 + (ae_word)size.depth % 7, 1 + (ae_word)size.columns % 11};
        test->op.source.parameters.pictures = changes;
        size.columns = (size_t)changes.height * changes.width * (seed % 2 ? 3 : 1);
    }
    if (ae_reference_is_sparse(spec->source))
        size = ae_place_sparse(test, spec, size);
    else
        place_operands(test, spec, size);
    if (!AE_SOURCES[spec->source].scatters)
        place_ports(test, spec, size);
    if (spec->flags & AE_CASE_IN_STEP)
        place(test, &test->bias, 1, test->op.source.b[0].columns, NOT_A_NUMBER);
    if (!ae_arena_commit(&test->arena, queue, "the check's matrices", error))
        return false;
    memcpy(test->op.in, test->op.out,
           (spec->source == AE_FROM_COUNT_LOSS ? 1 : ports_in_place(spec->epilogue)) * sizeof(ae_matrix));
    return true;
}

static void fill_word(const layout *test, filling content, uint32_t random, float *word) {
    const float unit = (float)(random >> 8) * 0x1p-24F;
    *word = content == SIGNED ? unit - 0.5F : content == POSITIVE ? unit : NAN;
    if (content == NEAR_ONE || content == COARSE)
        *word = content == NEAR_ONE ? unit + 0.5F : (float)(random % 64) / 256;
    if (content == COUNTS)
        *word = random % 16 ? 0 : (float)(3 + (random >> 27));
    if (content == WHOLE)
        *word = (float)(1 + random % 7);
    if (content == KINDS)
        *word = (float)(random % 4) - 1;
    if (content == GAPPY)
        *word = random % 4 ? unit : NAN;
    if (content == GROUP_TARGETS)
        *word = random % 16 == 0 ? NAN : random % 16 < 8 ? 0 : unit;
    if (content == SPARSE)
        *word = random % 10 ? 0 : unit - 0.5F;
    if (content == ROW_NUMBERS)
        random %= (uint32_t)test->stored_rows;
    if (content == BYTES || content == ROW_NUMBERS)
        memcpy(word, &random, sizeof random);
}

/* Group N starts at column N, and most are up to three wide. */
static void fill_group_field(ae_group_field field, uint32_t group, size_t columns, uint32_t random,
                             float *word) {
    const uint32_t values[] = {[AE_GROUP_FIRST] = group,
                               [AE_GROUP_WIDTH] =
                                   (uint32_t)ae_min(random % (random >> 28 ? 4 : 40), columns - group),
                               [AE_GROUP_IS_ONE_HOT] = random % 2};
    memcpy(word, &values[field], sizeof *word);
}

static void fill(const layout *test, uint64_t seed, float *memory) {
    for (uint32_t i = 0; i < test->count; i++) {
        const ae_matrix *matrix = test->matrices[i];
        uint32_t words[4];
        for (uint32_t row = 0; row < matrix->rows; row++)
            for (uint32_t column = 0; column < matrix->columns; column++) {
                if (column % 4 == 0)
                    ae_random_words((ae_stream){seed, AE_DRAW_SAMPLE_DATA, i}, 0, row, column / 4, words);
                float *word = &memory[matrix->offset + row * matrix->stride + column];
                if (test->fillings[i] == ONE_HOT)
                    *word = (float)(column == row % matrix->columns);
                else if (test->fillings[i] == COLUMN_NUMBERS)
                    memcpy(word, &(uint32_t){words[column % 4] % (uint32_t)matrix->columns}, sizeof *word);
                else if (test->fillings[i] == GROUPS)
                    fill_group_field((ae_group_field)row, column, matrix->columns, words[column % 4], word);
                else
                    fill_word(test, test->fillings[i], words[column % 4], word);
            }
        for (uint32_t row = 0; test->fillings[i] == ENTRY_COLUMNS && row < matrix->rows; row++)
            ae_fill_entry_columns(test, seed, row, matrix->columns,
                                  &memory[matrix->offset + row * matrix->stride]);
        for (size_t column = 0; column < AE_ROW_ALIGN; column++)
            memory[test->guards[i].offset + column] = NAN;
    }
}

static uint32_t bits_of(const float *word) {
    uint32_t bits;
    memcpy(&bits, word, sizeof bits);
    return bits;
}

/* A word with no expectation must be as it was. */
static void compare(const float *before, const float *after, const ae_interval *expected, size_t words,
                    ae_case_outcome *outcome) {
    for (size_t i = 0; i < words; i++) {
        const bool untouched = isnan(expected[i].low);
        if (expected[i].low == AE_ANYTHING.low)
            continue;
        if (untouched ? bits_of(&after[i]) == bits_of(&before[i])
            : expected[i].low > expected[i].high
                ? isnan(after[i]) != 0
                : after[i] >= expected[i].low && after[i] <= expected[i].high)
            continue;
        if (outcome->mismatches++ == 0)
            snprintf(outcome->first_mismatch, sizeof outcome->first_mismatch,
                     "word %zu is %.8g, not %.8g to %.8g", i, after[i],
                     untouched ? before[i] : expected[i].low, untouched ? before[i] : expected[i].high);
    }
}

static ae_op bias_op(const layout *test) {
    ae_source sums = ae_column_sums(test->op.source.b[0]);
    sums.a[1] = test->op.source.b[1];
    return ae_op_store("bias", sums, test->bias);
}

/* An operand that is stored onto itself keeps its values, but is packed by that op's epilogue. */
static void add_rest_of_step(const layout *test, ae_ops *ops) {
    const ae_source *product = &test->op.source;
    const ae_matrix operands[] = {product->a[0], product->b[0], product->a[1], product->b[1]};
    for (size_t i = 0; i < AE_COUNT(operands) && ae_is_matrix(operands[i]); i++)
        ae_ops_add(ops, ae_op_store("operand", ae_elements(operands[i]), operands[i]));
    ae_ops_add(ops, bias_op(test));
}

static bool run_reference(const layout *test, ae_precision precision, const float *before,
                          ae_interval *expected, ae_error *error) {
    const ae_op bias = bias_op(test);
    return ae_reference_run(&test->op, &test->step, precision, before, expected, error) &&
           (!ae_is_matrix(test->bias) ||
            ae_reference_run(&bias, &test->step, AE_FP32, before, expected, error));
}

/* The second run is the timed one, since the first may compile. */
static bool run_on_device(ae_compute *compute, const layout *test, const float *before, float *after,
                          double *seconds, ae_error *error) {
    const ae_matrix all = ae_arena_flat(&test->arena);
    ae_ops ops = {0};
    if (ae_is_matrix(test->bias))
        add_rest_of_step(test, &ops);
    if (AE_SOURCES[test->op.source.kind].scatters)
        ae_prepare_scattering(test, &ops);
    ae_ops_add(&ops, test->op);
    ae_plan *plan = ae_plan_create(compute, &ops, compute->precision, error);
    bool ok = plan && ae_matrix_write(&compute->queue, all, before, error) &&
              ae_plan_run(plan, &test->step, 1, NULL, error) &&
              ae_matrix_read(&compute->queue, all, after, error);
    if (ok && seconds) {
        const double start = ae_now();
        ok = ae_plan_run(plan, &test->step, 1, NULL, error);
        *seconds = ae_now() - start;
    }
    ae_plan_destroy(plan);
    return ok;
}

bool ae_case_run(ae_compute *compute, const ae_case *test, ae_case_size size, uint64_t seed, bool timed,
                 ae_case_outcome *outcome, ae_error *error) {
    layout laid = {0};
    compute->compiles_all_ops = true;
    float *before = NULL, *after = NULL;
    ae_interval *expected = NULL;
    *outcome = (ae_case_outcome){0};
    bool ok = lay_out(&laid, &compute->queue, test, size, seed, error) &&
              (before = ae_alloc(laid.arena.words, sizeof *before, error)) &&
              (after = ae_alloc(laid.arena.words, sizeof *after, error)) &&
              (expected = ae_alloc(laid.arena.words, sizeof *expected, error));
    if (ok) {
        fill(&laid, seed, before);
        for (size_t i = 0; i < laid.arena.words; i++)
            expected[i].low = NAN;
        const double start = ae_now();
        ok = run_reference(&laid, compute->precision, before, expected, error);
        outcome->host_seconds = ae_now() - start;
    }
    ok = ok && run_on_device(compute, &laid, before, after, timed ? &outcome->device_seconds : NULL, error);
    if (ok)
        compare(before, after, expected, laid.arena.words, outcome);
    free(before);
    free(after);
    free(expected);
    ae_arena_release(&laid.arena);
    return ok;
}
