#include "data/scaling.h"
#include "support.h"

static ae_data *table(ae_type type, size_t rows, size_t columns, const double *values) {
    static ae_data *data;
    ae_data_destroy(data);
    write_idx("table", (ae_tensor){type, 2, {rows, columns}, NULL}, values);
    return data = ae_data_read("table", &error);
}

TEST(a_split_is_seeded_disjoint_and_complete) {
    const ae_data *data = table(AE_U8, 101, 1, random_values(1, 101, 0, 255));
    ae_subset kept, held;
    uint32_t *first = ae_data_split(data, 0.25, 1, &kept, &held, &error);
    int seen[101] = {0};
    ck_assert(held.count == 25 && kept.count == 76);
    for (size_t i = 0; i < 101; i++)
        ck_assert_int_eq(++seen[i < 25 ? ae_subset_number(held, i) : ae_subset_number(kept, i - 25)], 1);
    uint32_t *same = ae_data_split(data, 0.25, 1, &kept, &held, &error);
    uint32_t *other = ae_data_split(data, 0.25, 2, &kept, &held, &error);
    ck_assert_mem_eq(first, same, 101 * sizeof *first);
    ck_assert_mem_ne(first, other, 101 * sizeof *first);
    REFUSED(ae_data_split(data, 0.999, 1, &kept, &held, &error), "leaves none");
    free(first);
    free(same);
    free(other);
}

TEST(scaling_is_exact_far_from_zero_and_keeps_a_constant_column) {
    const ae_subset rows = ae_subset_all(table(AE_F64, 2, 2, (double[]){1e12 + 1, 7, 1e12 + 5, 7}));
    double offset[2], scale[2];
    float scaled[4];
    ae_scaling_fit fit;
    OK(ae_scaling_fit_rows(rows, AE_SCALE_AUTO, (ae_scaling){offset, scale}, &fit, &error));
    OK(ae_scale_rows(rows, (ae_scaling){offset, scale}, 0, 2, scaled, &error));
    ck_assert(fit.method == AE_SCALE_STANDARD && !ae_scaling_within_unit(fit) && scale[1] == 1);
    ck_assert(scaled[0] == -1 && scaled[1] == 0 && scaled[2] == 1 && scaled[3] == 0);
    OK(ae_scaling_fit_rows(rows, AE_SCALE_MINMAX, (ae_scaling){offset, scale}, &fit, &error));
    ck_assert(offset[0] == 1e12 + 1 && scale[0] == 0.25 && ae_scaling_within_unit(fit));
    OK(ae_scaling_fit_rows(rows, AE_SCALE_NONE, (ae_scaling){offset, scale}, &fit, &error));
    REFUSED(ae_scale_rows(rows, (ae_scaling){offset, scale}, 0, 2, scaled, &error), "row 0, column 0");
}

TEST(a_value_that_is_not_finite_is_named) {
    REFUSED(table(AE_F32, 2, 2, (double[]){0, 0, NAN, 0}), "table: row 1, column 0");
}
