#include "data/copies.h"
#include "data/folds.h"
#include "data/knots.h"
#include "support.h"

enum { DIFFERENT = 60, COMMON = 40 };

/* Row values from 1 on come up to four times each, and 0 comes very often. They are shuffled. */
static size_t write_copies(uint64_t seed) {
    uint32_t values[4 * DIFFERENT + COMMON] = {0}, order[AE_COUNT(values)], count = COMMON;
    for (uint32_t value = 1; value <= DIFFERENT; value++)
        for (uint32_t copy = 0; copy <= (value + seed) % 4; copy++)
            values[count++] = value;
    ae_random_permutation((ae_stream){.seed = seed}, 0, count, order);
    FILE *file = fopen("copies.csv", "w");
    fputs("id,x,parity\n", file);
    for (uint32_t i = 0; i < count; i++)
        fprintf(file, "r%u,%u,%s\n", i, values[order[i]], values[order[i]] % 2 ? "odd" : "even");
    ck_assert_int_eq(fclose(file), 0);
    return count;
}

TESTS(a_distinct_split_parts_only_the_copies_of_a_common_row, 5) {
    const size_t rows = write_copies((uint64_t)_i);
    const loaded_rows *read = load_rows(
        "copies.csv", SETTINGS("data.id", "id", "data.validation", "0.3", "data.split", "distinct"));
    OK(read);
    unsigned sides[DIFFERENT + 1] = {0};
    double row[3];
    for (ae_set set = AE_TRAINING; set <= AE_VALIDATION; set++)
        for (size_t i = 0; i < read->inputs.scaled[set].subset.count; i++) {
            ae_subset_row(read->inputs.scaled[set].subset, i, row);
            sides[(size_t)*row] |= 1U << set;
        }
    for (size_t value = 0; value <= DIFFERENT; value++)
        ck_assert(sides[value] && (sides[value] == 3) == (value == 0));
    ck_assert_uint_eq(read->rows + read->inputs.scaled[AE_VALIDATION].subset.count, rows);
    ck_assert_double_eq_tol((double)read->rows / (double)rows, 0.7, 0.15);
}

TEST(a_series_is_validated_on_its_last_rows_and_its_windows_are_never_copied) {
    const size_t rows = write_copies(0);
    const loaded_rows *read =
        load_rows("copies.csv", SETTINGS("data.id", "id", "data.validation", "0.1", "data.window", "5"));
    OK(read);
    const ae_subset held = read->inputs.scaled[AE_VALIDATION].subset;
    for (size_t i = 0; i < held.count; i++)
        ck_assert_uint_eq(held.numbers[i], rows - held.count + i);
    double offsets[3] = {0}, scales[3] = {1, 1, 1}, room[3];
    ae_scaled_data training = read->inputs.scaled[AE_TRAINING];
    ae_rows windows;
    OK(ae_rows_open(
        &windows, open_compute(FUSED),
        ae_scaled_data_source(&training, (ae_scaling){.offset = offsets, .scale = scales, .mean = offsets}),
        &error));
    ck_assert(!ae_rows_stay(&windows) && windows.count == read->rows && windows.columns == 15);
    for (uint32_t row = 0; row < read->rows; row++) {
        float input[15];
        windows.source.reader(windows.source.user, &row, 1, (char *)input, sizeof input, room);
        for (size_t j = 0; j < 15; j++)
            ck_assert_double_eq(input[j], read->features[(size_t)(row < 4 ? 0 : row - 4) * 3 + j]);
    }
}

TESTS(copies_share_a_fold_and_a_common_row_has_none, 3) {
    const size_t rows = write_copies((uint64_t)_i);
    const loaded_rows *read = load_rows("copies.csv", SETTINGS("data.id", "id"));
    OK(read);
    ck_assert_uint_gt(rows, 0);
    double offsets[3] = {0}, scales[3] = {1, 1, 1};
    const ae_masked_shape shape = {.members = 5, .width = 3};
    ae_folds folds = {&read->inputs.views[AE_TRAINING], &shape,
                      .scaling = {.offset = offsets, .scale = scales}};
    OK(ae_folds_deal(&folds, &error));
    size_t fold_of[DIFFERENT + 1] = {0}, sizes[5] = {0};
    for (size_t row = 0; row < 2 * rows; row++) {
        size_t *fold = &fold_of[(size_t)read->features[3 * (row % rows)]];
        if (row < rows)
            *fold = ae_fold_of(&folds, row);
        ck_assert_uint_eq(*fold, ae_fold_of(&folds, row % rows));
    }
    ck_assert_uint_eq(fold_of[0], AE_NO_FOLD);
    for (size_t value = 1; value <= DIFFERENT; value++)
        sizes[fold_of[value]]++;
    for (size_t fold = 0; fold < 5; fold++)
        ck_assert_uint_eq(sizes[fold], DIFFERENT / 5);
    ae_folds_clear(&folds);
}

TEST(a_fingerprint_goes_by_the_values_and_their_order) {
    ck_assert_uint_eq(ae_fingerprint((float[]){-0.0F, -NAN}, 2), ae_fingerprint((float[]){0, NAN}, 2));
    ck_assert_uint_ne(ae_fingerprint((float[]){1, 2}, 2), ae_fingerprint((float[]){2, 1}, 2));
    ck_assert_uint_ne(ae_fingerprint((float[]){0, 0}, 2), ae_fingerprint((float[]){0, NAN}, 2));
}

TEST(the_spread_order_visits_every_row_once) {
    for (size_t rows = 1; rows < 130; rows++) {
        bool seen[130] = {0};
        for (size_t place = 0; place < rows; place++)
            seen[ae_spread_row(place, rows)] = true;
        ck_assert_ptr_null(memchr(seen, false, rows));
    }
}
