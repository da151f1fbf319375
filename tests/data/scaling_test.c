#include "support.h"

static const loaded_rows *table(ae_type type, size_t rows, size_t columns, const double *values,
                                const char *const *settings) {
    write_idx("table", (ae_tensor){type, 2, {rows, columns}, NULL}, values);
    return load_rows("table", settings);
}

static uint32_t *held_out(const char *seed) {
    const ae_scaled_data *scaled = table(AE_U8, 101, 1, random_values(1, 101, 0, 255),
                                         SETTINGS("data.validation", "0.25", "run.seed", seed))
                                       ->inputs.scaled;
    const ae_subset kept = scaled[AE_TRAINING].subset, held = scaled[AE_VALIDATION].subset;
    int seen[101] = {0};
    ck_assert(held.count == 25 && kept.count == 76);
    for (size_t i = 0; i < 101; i++)
        ck_assert_int_eq(++seen[i < 25 ? ae_subset_number(held, i) : ae_subset_number(kept, i - 25)], 1);
    ck_assert(held.numbers[0] < 30 && held.numbers[24] > 70);
    return memcpy(scratch(25, sizeof(uint32_t)), held.numbers, 25 * sizeof(uint32_t));
}

TEST(a_split_is_seeded_disjoint_and_complete) {
    const uint32_t *first = held_out("1"), *same = held_out("1"), *other = held_out("2");
    ck_assert_mem_eq(first, same, 25 * sizeof *first);
    ck_assert_mem_ne(first, other, 25 * sizeof *first);
    REFUSED(load_rows("table", SETTINGS("data.validation", "0.999")), "leaves none");
}

TEST(scaling_is_exact_far_from_zero_skips_gaps_and_keeps_a_constant_column) {
    const loaded_rows *read = table(AE_F64, 3, 2, (double[]){NAN, 7, 1e12 + 1, 7, 1e12 + 5, 7}, NULL);
    const ae_scaled_data *scaled_data = &read->inputs.scaled[AE_TRAINING];
    double offset[2], scale[2], mean[2];
    const ae_scaling scaling = {.offset = offset, .scale = scale, .mean = mean};
    ck_assert_int_eq(ae_choose_scale(scaled_data->subset.view, &scaled_data->statistics), AE_SCALE_STANDARD);
    OK(ae_scaling_fit(scaling, scaled_data->subset, &scaled_data->statistics, AE_SCALE_STANDARD, false,
                      &error));
    ck_assert(offset[0] == 1e12 + 3 && mean[0] == 1e12 + 3 && scale[0] == 0.5 && offset[1] == 7 &&
              scale[1] == 1);
    ck_assert(!ae_range_within_unit(ae_scaling_range(scaling, &read->schema, &scaled_data->statistics)));
    OK(ae_scaling_fit(scaling, scaled_data->subset, &scaled_data->statistics, AE_SCALE_MINMAX, false,
                      &error));
    ck_assert(offset[0] == 1e12 + 1 && scale[0] == 0.25 && scale[1] == 1);
    ck_assert(ae_range_within_unit(ae_scaling_range(scaling, &read->schema, &scaled_data->statistics)));
}

TEST(column_statistics_match_two_passes_over_seeded_columns) {
    enum { ROWS = 300 };
    const double *values = random_values(5, 2 * (size_t)ROWS, -3e8, 7e8);
    const ae_feature_summary *found =
        table(AE_F64, ROWS, 2, values, NULL)->inputs.scaled[AE_TRAINING].statistics.features + 1;
    double mean = 0, variance = 0;
    for (size_t i = 0; i < ROWS; i++)
        mean += values[2 * i + 1] / ROWS;
    for (size_t i = 0; i < ROWS; i++)
        variance += pow(values[2 * i + 1] - mean, 2) / ROWS;
    ck_assert_double_eq_tol(found->mean / mean, 1, 1e-13);
    ck_assert_double_eq_tol(found->deviation / sqrt(variance), 1, 1e-13);
}

TEST(bytes_have_exactly_the_statistics_of_the_same_values_in_doubles) {
    enum { ROWS = 1300, COLUMNS = 131 };
    double *values = random_values(6, (size_t)ROWS * COLUMNS, 1, 256);
    ae_feature_summary found[2][COLUMNS];
    for (size_t i = 0; i < (size_t)ROWS * COLUMNS; i++)
        values[i] = floor(values[i] / (double)(1 + i % COLUMNS % 3));
    for (size_t i = 0; i < 2; i++) {
        const loaded_rows *read =
            table(i ? AE_U8 : AE_F64, ROWS, COLUMNS, values, SETTINGS("data.validation", "0.1"));
        memcpy(found[i], read->inputs.scaled[AE_TRAINING].statistics.features, sizeof found[i]);
    }
    ck_assert_mem_eq(found[0], found[1], sizeof found[0]);
}

TEST(an_infinite_value_is_named) {
    REFUSED(table(AE_F32, 2, 2, (double[]){0, 0, INFINITY, 0}, NULL), "table: row 1, column 0");
}

TEST(pictures_that_will_be_augmented_are_scaled_by_channel) {
    double offset[6], scale[6], mean[6];
    write_text("pixels.csv", "1,10,-5,3,10,-5\n5,30,-5,7,30,-5\n");
    const loaded_rows *read = load_rows("pixels.csv", SETTINGS("data.image_shape", "1x2x3"));
    OK(read);
    const ae_scaled_data *scaled_data = &read->inputs.scaled[AE_TRAINING];
    OK(ae_scaling_fit((ae_scaling){.offset = offset, .scale = scale, .mean = mean}, scaled_data->subset,
                      &scaled_data->statistics, AE_SCALE_STANDARD, true, &error));
    for (size_t j = 0; j < 6; j++) {
        ck_assert_double_eq_tol(offset[j], ((double[]){4, 20, -5})[j % 3], 1e-12);
        ck_assert_double_eq_tol(1 / scale[j], ((double[]){sqrt(5), 10, 1})[j % 3], 1e-12);
    }
    ck_assert_double_eq(mean[3], 5);
}
