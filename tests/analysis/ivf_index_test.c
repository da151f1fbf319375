#include "analysis/ivf_index.h"

#include "support.h"

enum { COUNT = 700, WIDTH = 70, QUERIES = 40, WANTED = 9, CLUSTERS = 13 };

/* Points around some centres, rounded if they are bits. */
static float *clustered(size_t count, uint64_t seed, bool bits) {
    const double *centres = random_values(1, (size_t)CLUSTERS * WIDTH, 0, 1),
                 *noise = random_values(seed, count * WIDTH, -0.3, 0.3);
    float *units = scratch(count * WIDTH, sizeof *units);
    for (size_t i = 0; i < count * WIDTH; i++) {
        const double value = centres[i % ((size_t)CLUSTERS * WIDTH)] + noise[i];
        units[i] = (float)(bits ? value > 0.5 : value);
    }
    return units;
}

static uint32_t *packed(const ae_ivf_index *index, const float *units, size_t count) {
    uint32_t *words = scratch(count * index->words, sizeof *words);
    for (size_t i = 0; i < count; i++)
        ae_ivf_pack(index, units + i * WIDTH, WIDTH, words + i * index->words);
    return words;
}

static double squared_distance(const float *a, const float *b) {
    double sum = 0;
    for (size_t j = 0; j < WIDTH; j++)
        sum += pow((double)a[j] - b[j], 2);
    return sum;
}

static void expect_nearest(const ae_neighbour *found, size_t wanted, const float *query, const float *units) {
    size_t nearer = 0;
    for (size_t rank = 0; rank < wanted; rank++) {
        ck_assert_double_eq_tol(found[rank].distance,
                                squared_distance(query, units + (size_t)found[rank].row * WIDTH), 1e-4);
        ck_assert(
            !rank || found[rank].distance > found[rank - 1].distance ||
            (found[rank].distance == found[rank - 1].distance && found[rank].row > found[rank - 1].row));
    }
    for (size_t i = 0; i < COUNT; i++)
        nearer += squared_distance(query, units + i * WIDTH) < found[wanted - 1].distance - 1e-4;
    ck_assert_uint_lt(nearer, wanted);
}

TESTS(exact_search_matches_the_host_and_a_few_bins_find_nearly_the_same, 4) {
    ae_compute *compute = open_compute(_i / 2 ? FUSED_AS_GPU : FUSED);
    const float *units = clustered(COUNT, 2, _i % 2), *asked = clustered(QUERIES, 3, _i % 2);
    ae_ivf_index index = ae_ivf_shape(COUNT, WIDTH, _i % 2);
    index.codes = packed(&index, units, COUNT);
    index.order = scratch(COUNT, sizeof(uint32_t));
    index.starts = scratch(index.bins + 1, sizeof(uint32_t));
    index.centres = scratch(index.bins * index.words, sizeof(uint32_t));
    const uint32_t *queries = packed(&index, asked, QUERIES);
    ae_searcher searcher;
    ae_neighbour exact[QUERIES * WANTED], binned[QUERIES * WANTED], all[COUNT];
    OK(ae_ivf_build(&index, compute, &error) && ae_searcher_open(&searcher, &index, compute, &error) &&
       ae_searcher_run(&searcher, queries, QUERIES, 0, WANTED, exact, &error) &&
       ae_searcher_run(&searcher, queries, QUERIES, 4, WANTED, binned, &error) &&
       ae_searcher_run(&searcher, queries, 1, 1, COUNT, all, &error));
    size_t same = 0;
    for (size_t i = 0; i < QUERIES; i++)
        expect_nearest(exact + i * WANTED, WANTED, asked + i * WIDTH, units);
    for (size_t i = 0; i < AE_COUNT(exact); i++)
        same += binned[i].row == exact[i].row;
    ck_assert_uint_gt(same, AE_COUNT(exact) * 9 / 10);
    expect_nearest(all, COUNT, asked, units);
    /* More work items share a query that comes alone. */
    for (size_t i = 0; i < QUERIES; i++) {
        OK(ae_searcher_run(&searcher, queries + i * index.words, 1, i % 2 * 4, WANTED, all, &error));
        ck_assert_mem_eq(all, (i % 2 ? binned : exact) + i * WANTED, WANTED * sizeof *all);
    }
    ae_searcher_close(&searcher);
}
