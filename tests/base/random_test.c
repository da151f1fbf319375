#include "base/random.h"

#include "support.h"

/* From Random123's list of known answers for threefry4x32 with 20 rounds. */
TEST(threefry_gives_its_known_answers) {
    const uint32_t zeros[] = {0x9c6ca96a, 0xe17eae66, 0xfc10ecd4, 0x5256a7d8};
    const uint32_t ones[] = {0x2a881696, 0x57012287, 0xf6c7446e, 0xa16a6732};
    uint32_t words[4];
    ae_random_words((ae_stream){0}, 0, 0, 0, words);
    ck_assert_mem_eq(words, zeros, sizeof words);
    ae_random_words((ae_stream){UINT64_MAX, UINT32_MAX, UINT32_MAX}, UINT64_MAX, UINT32_MAX, UINT32_MAX,
                    words);
    ck_assert_mem_eq(words, ones, sizeof words);
}

TEST(normal_draws_have_the_moments_of_a_standard_normal) {
    enum { COUNT = 200000 };
    double moments[5] = {0};
    for (uint32_t i = 0; i < COUNT; i++)
        for (int power = 1; power <= 4; power++)
            moments[power] += pow(ae_random_normal((ae_stream){3, 0, 0}, 0, i / 7, i % 7), power) / COUNT;
    ck_assert_double_eq_tol(moments[1], 0, 0.01);
    ck_assert_double_eq_tol(moments[2], 1, 0.015);
    ck_assert_double_eq_tol(moments[3], 0, 0.04);
    ck_assert_double_eq_tol(moments[4], 3, 0.1);
}

TEST(every_permutation_is_equally_likely) {
    int counts[27] = {0};
    for (uint64_t step = 0; step < 12000; step++) {
        uint32_t order[3];
        ae_random_permutation((ae_stream){1, AE_DRAW_ROW_ORDER, 0}, step, 3, order);
        counts[9 * order[0] + 3 * order[1] + order[2]]++;
    }
    for (int i = 0; i < 27; i++) {
        const bool is_permutation = i / 9 != i / 3 % 3 && i / 9 != i % 3 && i / 3 % 3 != i % 3;
        ck_assert_int_le(abs(counts[i] - (is_permutation ? 2000 : 0)), is_permutation ? 160 : 0);
    }
}
