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

static const ae_progress UNHEARD = {0};

static ae_ivf_index unsorted(const float *units, bool bits) {
    ae_ivf_index index = ae_ivf_shape(COUNT, WIDTH, bits);
    index.codes = packed(&index, units, COUNT);
    index.order = scratch(COUNT, sizeof(uint32_t));
    index.starts = scratch(index.bins + 1, sizeof(uint32_t));
    index.centres = scratch(index.bins * index.words, sizeof(uint32_t));
    return index;
}

TESTS(exact_search_matches_the_host_and_a_few_bins_find_nearly_the_same, 4) {
    ae_compute *compute = open_compute(_i / 2 ? FUSED_AS_GPU : FUSED);
    const float *units = clustered(COUNT, 2, _i % 2), *asked = clustered(QUERIES, 3, _i % 2);
    const ae_ivf_index index = unsorted(units, _i % 2);
    const ae_slicer slicer = ae_slicer_for(compute, &UNHEARD);
    const uint32_t *queries = packed(&index, asked, QUERIES);
    ae_searcher searcher;
    ae_neighbour exact[QUERIES * WANTED], binned[QUERIES * WANTED], all[COUNT];
    OK(ae_ivf_build(&index, slicer, &error) && ae_searcher_open(&searcher, &index, slicer, &error) &&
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

/* Budgets that cut every kernel's items and steps several times. */
static ae_slicer thin_slicer(ae_compute *compute, const ae_progress *progress) {
    ae_slicer slicer = ae_slicer_for(compute, progress);
    slicer.item_budget = 400;
    slicer.launch_budget = 40000;
    return slicer;
}

TESTS(an_index_is_the_same_however_its_launches_are_cut, 4) {
    ae_compute *compute = open_compute(_i / 2 ? FUSED_AS_GPU : FUSED);
    const float *units = clustered(COUNT, 2, _i % 2);
    const ae_ivf_index whole = unsorted(units, _i % 2), cut = unsorted(units, _i % 2);
    OK(ae_ivf_build(&whole, ae_slicer_for(compute, &UNHEARD), &error) &&
       ae_ivf_build(&cut, thin_slicer(compute, &UNHEARD), &error));
    ck_assert_uint_eq(whole.starts[whole.bins], COUNT);
    ck_assert_mem_eq(cut.codes, whole.codes, COUNT * whole.words * sizeof(uint32_t));
    ck_assert_mem_eq(cut.order, whole.order, COUNT * sizeof(uint32_t));
    ck_assert_mem_eq(cut.starts, whole.starts, (whole.bins + 1) * sizeof(uint32_t));
    ck_assert_mem_eq(cut.centres, whole.centres, whole.bins * whole.words * sizeof(uint32_t));
}

static int by_distance_and_row(const void *a, const void *b) {
    const ae_neighbour *first = a, *second = b;
    if (first->distance != second->distance)
        return first->distance < second->distance ? -1 : 1;
    return (first->row > second->row) - (first->row < second->row);
}

static float distance_on_host(const ae_ivf_index *index, const uint32_t *a, const uint32_t *b) {
    float sum = 0;
    for (size_t j = 0; j < index->words; j++) {
        float x, y;
        memcpy(&x, a + j, sizeof x);
        memcpy(&y, b + j, sizeof y);
        sum += index->bits ? (float)__builtin_popcount(a[j] ^ b[j]) : (x - y) * (x - y);
    }
    return sum;
}

/* Sorts all candidates into `found`, which has room for every code. */
static void search_on_host(const ae_ivf_index *index, const uint32_t *query, size_t probes, size_t wanted,
                           ae_neighbour *found) {
    ae_neighbour bins[COUNT];
    for (uint32_t bin = 0; bin < index->bins; bin++)
        bins[bin] = (ae_neighbour){distance_on_host(index, query, index->centres + bin * index->words), bin};
    qsort(bins, index->bins, sizeof *bins, by_distance_and_row);
    size_t count = 0;
    for (size_t probe = 0; probe < index->bins; probe++) {
        if (probe == probes && count >= wanted)
            break;
        for (size_t i = index->starts[bins[probe].row]; i < index->starts[bins[probe].row + 1]; i++)
            found[count++] = (ae_neighbour){distance_on_host(index, query, index->codes + i * index->words),
                                            index->order[i]};
    }
    qsort(found, count, sizeof *found, by_distance_and_row);
}

/* Small whole numbers make every distance exact, and many of them equal. */
static float *whole_numbers(size_t count, uint64_t seed, bool bits) {
    float *units = clustered(count, seed, bits);
    for (size_t i = 0; !bits && i < count * WIDTH; i++)
        units[i] = roundf(2 * units[i]);
    return units;
}

TESTS(neighbours_and_their_ties_are_the_hosts_however_the_launches_are_cut, 8) {
    static const struct {
        size_t queries, probes, wanted;
    } CASES[] = {{QUERIES, 0, 1},    {QUERIES, 1, 2}, {QUERIES, 3, 64}, {1, 5, 33},      {1, 0, 255},
                 {3, 26, COUNT - 1}, {5, 2, COUNT},   {7, 100, 300},    {QUERIES, 1, 26}};
    const bool bits = _i % 2;
    ae_compute *compute = open_compute(_i / 2 % 2 ? FUSED_AS_GPU : FUSED);
    const ae_ivf_index index = unsorted(whole_numbers(COUNT, 4, bits), bits);
    OK(ae_ivf_build(&index, ae_slicer_for(compute, &UNHEARD), &error));
    float *centres = (float *)index.centres;
    for (size_t i = 0; !bits && i < index.bins * index.words; i++)
        centres[i] = roundf(centres[i]);
    ae_searcher searcher;
    OK(ae_searcher_open(&searcher, &index, (_i / 4 ? thin_slicer : ae_slicer_for)(compute, &UNHEARD),
                        &error));
    for (size_t i = 0; i < AE_COUNT(CASES); i++) {
        const size_t count = CASES[i].queries, wanted = CASES[i].wanted;
        const uint32_t *queries = packed(&index, whole_numbers(count, 5 + i, bits), count);
        ae_neighbour *found = scratch(count * wanted, sizeof *found), expected[COUNT];
        OK(ae_searcher_run(&searcher, queries, count, CASES[i].probes, wanted, found, &error));
        for (size_t query = 0; query < count; query++) {
            search_on_host(&index, queries + query * index.words, CASES[i].probes, wanted, expected);
            ck_assert_mem_eq(found + query * wanted, expected, wanted * sizeof *found);
        }
    }
    ae_searcher_close(&searcher);
}

typedef struct {
    size_t heard, stop_at;
} patience;

static int count_and_stop(const ae_event *event, void *user) {
    patience *self = user;
    ck_assert_int_eq(event->kind, AE_EVENT_PROGRESS);
    return ++self->heard == self->stop_at;
}

TEST(the_listener_is_heard_between_launches_and_can_stop_building_and_searching) {
    ae_compute *compute = open_compute(FUSED);
    patience listener = {0, 5};
    const ae_progress progress = {&(ae_listener){count_and_stop, &listener}, "test", 1, 0};
    const float *units = clustered(COUNT, 2, false);
    ae_ivf_index index = unsorted(units, false);
    ck_assert(!ae_ivf_build(&index, thin_slicer(compute, &progress), &error));
    ck_assert(error.status == AE_CANCELLED && listener.heard == 5);

    index = unsorted(units, false);
    ae_searcher searcher;
    ae_neighbour found[COUNT];
    OK(ae_ivf_build(&index, ae_slicer_for(compute, &UNHEARD), &error) &&
       ae_searcher_open(&searcher, &index, thin_slicer(compute, &progress), &error));
    listener = (patience){0};
    OK(ae_searcher_run(&searcher, index.codes, 1, 2, COUNT, found, &error));
    /* Even one query's scan is cut: a launch may read no more than the budget's words for it. */
    const size_t launches = listener.heard;
    ck_assert_uint_gt(launches, COUNT * index.words / searcher.slicer.item_budget);
    for (size_t stop_at = 1; stop_at <= launches; stop_at += launches / 7) {
        listener = (patience){0, stop_at};
        ck_assert(!ae_searcher_run(&searcher, index.codes, 1, 2, COUNT, found, &error));
        ck_assert(error.status == AE_CANCELLED && listener.heard == stop_at);
    }
    ae_searcher_close(&searcher);
}
