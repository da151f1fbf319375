#include "analysis/ivf_index.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

enum { CODES, ORDER, STARTS, CENTRES, HOMES, PLACES, SORTED, SUMS, BUFFER_COUNT, NO_BUFFER = BUFFER_COUNT };
enum { ASSIGN, DISTRIBUTE, ADD_UP, ADD_MEMBERS, RECENTRE, ARRANGE, BUILD_KERNELS };
enum { CLEAR, COUNT_CANDIDATES, SEARCH, MERGE, SORT };
enum { CHUNKS = 64, SAMPLE_A_BIN = 64 };
enum { FLOATS_A_VECTOR = 16 }; /* part of an index file's format */

/* As in cl/analysis/ivf_index.cl. */
typedef struct {
    cl_uint count, skip, bins, chunks;
} sizes;

typedef struct {
    cl_uint parts, wanted;
    cl_uint count, bins, probes;
    cl_uint near_pitch;
    cl_uint needed;
} inquiry;

ae_ivf_index ae_ivf_shape(size_t count, size_t width, bool bits) {
    return (ae_ivf_index){.bits = bits,
                          .count = count,
                          .words = bits ? 2 * ae_divide_up(width, 64) : ae_round_up(width, FLOATS_A_VECTOR),
                          .bins = (size_t)ceil(sqrt((double)count))};
}

void ae_ivf_pack(const ae_ivf_index *index, const float *units, size_t width, uint32_t *words) {
    if (!index->bits)
        memcpy(words, units, width * sizeof *units);
    for (size_t j = 0; index->bits && j < width; j++)
        words[j / 32] |= (uint32_t)(units[j] > 0.5F) << j % 32;
}

static double unit_at(const uint32_t *word) {
    float unit;
    memcpy(&unit, word, sizeof unit);
    return unit;
}

bool ae_ivf_find_mean(const ae_ivf_index *index, ae_error *error) {
    double *sums = ae_alloc(index->words, sizeof *sums, error);
    if (!sums)
        return false;
    for (size_t i = 0; i < index->count; i++)
        for (size_t j = 0; j < index->words; j++)
            sums[j] += unit_at(index->codes + i * index->words + j);
    for (size_t j = 0; j < index->words; j++)
        index->mean[j] = (float)(sums[j] / (double)index->count);
    free(sums);
    return true;
}

static void normalise(const ae_ivf_index *index, uint32_t *code) {
    double squares = 0;
    for (size_t j = 0; j < index->words; j++) {
        const double centred = unit_at(code + j) - index->mean[j];
        squares += centred * centred;
    }
    const double factor = squares > 0 ? 1 / sqrt(squares) : 0;
    for (size_t j = 0; j < index->words; j++) {
        const float unit = (float)((unit_at(code + j) - index->mean[j]) * factor);
        memcpy(code + j, &unit, sizeof unit);
    }
}

void ae_ivf_normalise(const ae_ivf_index *index, uint32_t *codes, size_t count) {
    for (size_t i = 0; index->mean && i < count; i++)
        normalise(index, codes + i * index->words);
}

/* Between vectors of length 1, half the squared distance is 1 - cosine, and is precise at small angles too.
 */
float ae_ivf_distance(const ae_ivf_index *index, ae_neighbour neighbour) {
    if (index->mean)
        return fminf(neighbour.distance / 2, 2);
    return index->bits ? neighbour.distance : sqrtf(neighbour.distance);
}

static bool create_kernel(ae_kernel *kernel, const ae_ivf_index *index, ae_compute *compute, const char *name,
                          ae_error *error) {
    char defines[64];
    snprintf(defines, sizeof defines, "-DBITS=%d -DCOSINE=%d -DWORDS=%zu", index->bits, index->mean != NULL,
             index->words);
    cl_program program =
        ae_compute_program(compute, (const char *[]){"analysis/ivf_index.cl", NULL}, defines, error);
    return program && ae_kernel_create(kernel, &compute->queue, program, name,
                                       ae_compute_on_cpu(compute) ? 1 : 64, error);
}

static size_t units_a_word(const ae_ivf_index *index) {
    return index->bits ? 32 : 1;
}

/* A short code takes longer to add up and to compare than to read. */
static size_t distance_cost(const ae_ivf_index *index) {
    return index->words + AE_SCATTERED_READ;
}

static size_t bytes_of(const ae_ivf_index *index, int buffer) {
    const size_t words[BUFFER_COUNT] = {index->count * index->words,
                                        index->count,
                                        index->bins + 1,
                                        index->bins * index->words,
                                        index->count,
                                        index->bins * CHUNKS,
                                        index->count * index->words,
                                        index->bins * index->words * units_a_word(index)};
    return words[buffer] * sizeof(uint32_t);
}

static uint32_t *array_of(const ae_ivf_index *index, int buffer) {
    return (uint32_t *[]){index->codes, index->order, index->starts, index->centres}[buffer];
}

static bool upload(cl_mem *buffers, const ae_ivf_index *index, ae_queue *queue, ae_error *error) {
    for (int i = 0; i < AE_IVF_ARRAYS; i++)
        if (!(buffers[i] = ae_buffer_upload(queue, array_of(index, i), bytes_of(index, i),
                                            "the index's codes", error)))
            return false;
    return true;
}

/* ---- Building ---- */

typedef struct {
    const ae_ivf_index *index;
    ae_slicer slicer;
    ae_kernel kernels[BUILD_KERNELS];
    cl_mem buffers[BUFFER_COUNT + 1]; /* NO_BUFFER stays null */
    sizes are;
} builder;

/* `buffers` ends with -1. */
static bool launch(const builder *self, int kernel, ae_work work, const int *buffers, ae_error *error) {
    ae_argument arguments[1 + BUFFER_COUNT] = {AE_ARGUMENT(self->are)};
    size_t count = 1;
    for (; *buffers >= 0; buffers++)
        arguments[count++] = AE_BUFFER(self->buffers[*buffers]);
    return ae_slicer_run(&self->slicer, &self->kernels[kernel], arguments, count, work, "sort into bins",
                         error);
}

static bool download(const builder *self, int buffer, int array, ae_error *error) {
    return ae_region_read(&self->slicer.compute->queue,
                          ae_byte_range(self->buffers[buffer], 0, bytes_of(self->index, array)),
                          array_of(self->index, array), error);
}

/* Until the codes are arranged, their buffer has room for each one's distance from its home. */
static bool sort_into_bins(const builder *self, ae_error *error) {
    const size_t count = self->are.count, bins = self->are.bins;
    const ae_work chunks = {CHUNKS, ae_divide_up(count, CHUNKS), (size_t)3 * AE_SCATTERED_READ, 0};
    return launch(self, ASSIGN, (ae_work){count, bins, distance_cost(self->index), 0},
                  (const int[]){CODES, CENTRES, HOMES, SORTED, -1}, error) &&
           ae_buffer_zero(&self->slicer.compute->queue, self->buffers[PLACES], bins * CHUNKS, error) &&
           launch(self, DISTRIBUTE, chunks, (const int[]){HOMES, PLACES, NO_BUFFER, -1}, error) &&
           launch(self, ADD_UP, (ae_work){1, bins, (size_t)CHUNKS * AE_SCATTERED_READ, 0},
                  (const int[]){PLACES, STARTS, -1}, error) &&
           launch(self, DISTRIBUTE, chunks, (const int[]){HOMES, PLACES, ORDER, -1}, error);
}

static bool recentre(const builder *self, ae_error *error) {
    const ae_ivf_index *index = self->index;
    const size_t words = index->bins * index->words, cost = units_a_word(index) * AE_SCATTERED_READ;
    size_t fullest = 0;
    if (!download(self, STARTS, STARTS, error))
        return false;
    for (size_t bin = 0; bin < index->bins; bin++)
        fullest = ae_max(fullest, index->starts[bin + 1] - index->starts[bin]);
    return launch(self, ADD_MEMBERS, (ae_work){words, fullest, cost, 0},
                  (const int[]){CODES, ORDER, STARTS, SUMS, -1}, error) &&
           launch(self, RECENTRE, (ae_work){words, 1, cost, 0}, (const int[]){SUMS, STARTS, CENTRES, -1},
                  error);
}

/* The centres start as evenly spaced codes, and settle on a sample. The last round sorts all codes. */
bool ae_ivf_build(const ae_ivf_index *index, ae_slicer slicer, ae_error *error) {
    static const char *const NAMES[BUILD_KERNELS] = {"assign",      "distribute", "add_up",
                                                     "add_members", "recentre",   "arrange"};
    ae_queue *queue = &slicer.compute->queue;
    const size_t skip = ae_max(index->count / (SAMPLE_A_BIN * index->bins), 1);
    builder self = {index, slicer,
                    .are = {(cl_uint)(index->count / skip), (cl_uint)skip, (cl_uint)index->bins, CHUNKS}};
    for (size_t bin = 0; bin < index->bins; bin++)
        memcpy(index->centres + bin * index->words,
               index->codes + bin * index->count / index->bins * index->words,
               index->words * sizeof(uint32_t));
    bool ok = upload(self.buffers, index, queue, error);
    for (int i = AE_IVF_ARRAYS; ok && i < BUFFER_COUNT; i++)
        ok = (self.buffers[i] = ae_buffer_create(queue, bytes_of(index, i), "the index's codes", error));
    for (int i = 0; ok && i < BUILD_KERNELS; i++)
        ok = create_kernel(&self.kernels[i], index, slicer.compute, NAMES[i], error);
    for (self.slicer.done = 0; ok && self.slicer.done + 1 < AE_IVF_ROUNDS; self.slicer.done++)
        ok = sort_into_bins(&self, error) && recentre(&self, error);
    self.are = (sizes){(cl_uint)index->count, 1, self.are.bins, CHUNKS};
    ok = ok && sort_into_bins(&self, error) &&
         launch(&self, ARRANGE, (ae_work){index->count, index->words, 4, 0},
                (const int[]){CODES, ORDER, SORTED, -1}, error);
    for (int i = 0; ok && i < AE_IVF_ARRAYS; i++)
        ok = download(&self, i == CODES ? SORTED : i, i, error);
    for (int i = 0; i < BUILD_KERNELS; i++)
        ae_kernel_destroy(&self.kernels[i]);
    for (int i = 0; i < BUFFER_COUNT; i++)
        ae_buffer_destroy(self.buffers[i]);
    return ok && ae_progress_tell(slicer.progress, AE_IVF_ROUNDS, error);
}

/* ---- Searching ---- */

bool ae_searcher_open(ae_searcher *searcher, const ae_ivf_index *index, ae_slicer slicer, ae_error *error) {
    static const char *const NAMES[AE_SEARCH_KERNELS] = {"clear", "count_candidates", "search", "merge",
                                                         "sort"};
    *searcher = (ae_searcher){.index = index, .slicer = slicer};
    for (int i = 0; i < AE_SEARCH_KERNELS; i++)
        if (!create_kernel(&searcher->kernels[i], index, slicer.compute, NAMES[i], error))
            return false;
    return upload(searcher->arrays, index, &slicer.compute->queue, error);
}

void ae_searcher_close(ae_searcher *searcher) {
    for (int i = 0; i < AE_SEARCH_KERNELS; i++)
        ae_kernel_destroy(&searcher->kernels[i]);
    for (int i = 0; i < AE_IVF_ARRAYS; i++)
        ae_buffer_destroy(searcher->arrays[i]);
}

static size_t probes_of(const ae_ivf_index *index, size_t probes) {
    return probes < index->bins ? probes : 0;
}

/* A CPU's heaps should stay in its cache, and a GPU needs many queries to be busy. */
size_t ae_searcher_batch(const ae_searcher *searcher, size_t probes, size_t wanted) {
    const ae_compute *compute = searcher->slicer.compute;
    const size_t neighbours = ae_compute_on_cpu(compute)
                                  ? (size_t)ae_compute_device(compute)->compute_units << 18
                                  : (size_t)1 << 24;
    const size_t longest_heap = ae_max(ae_max(wanted, probes_of(searcher->index, probes)), 1);
    return ae_divide_up(neighbours, longest_heap);
}

/* Enough to fill the device, unless that would leave many neighbours to merge. The results do not depend on
 * it. */
static cl_uint parts_for(const ae_compute *compute, size_t queries, size_t wanted) {
    enum { MOST_MERGED = 2048 };
    const size_t items =
        (size_t)ae_compute_device(compute)->compute_units * (ae_compute_on_cpu(compute) ? 1 : 1024);
    return (cl_uint)ae_max(ae_min(items / queries, MOST_MERGED / wanted), 1);
}

/* A search among the centres, or among the codes. It owns only its heaps and its counts. */
typedef struct {
    const ae_searcher *searcher;
    inquiry is;
    size_t query_count;
    cl_mem queries, codes, numbers, near_bins; /* the last two may be null */
    cl_mem heaps, candidates;
} search_stage;

static bool run_kernel(const search_stage *stage, int kernel, const ae_argument *arguments, size_t count,
                       ae_work work, ae_error *error) {
    return ae_slicer_run(&stage->searcher->slicer, &stage->searcher->kernels[kernel], arguments, count, work,
                         kernel == MERGE || kernel == SORT ? "merge" : "search", error);
}

static size_t probing_cost(inquiry is) {
    return (size_t)is.probes * AE_SCATTERED_READ;
}

/* Of putting a neighbour in a heap. */
static size_t sifting_cost(inquiry is) {
    return AE_SCATTERED_READ * (1 + (size_t)log2(is.wanted));
}

/* Finds the most that any query has. */
static bool count_candidates(search_stage *stage, size_t *most, ae_error *error) {
    ae_queue *queue = &stage->searcher->slicer.compute->queue;
    const size_t queries = stage->query_count, bytes = queries * sizeof(cl_uint);
    const ae_argument arguments[] = {AE_ARGUMENT(stage->is), AE_BUFFER(stage->searcher->arrays[STARTS]),
                                     AE_BUFFER(stage->near_bins), AE_BUFFER(stage->candidates)};
    cl_uint *counts = ae_alloc(queries, sizeof *counts, error);
    const bool ok = counts && (stage->candidates = ae_buffer_create(queue, bytes, "the candidates", error)) &&
                    run_kernel(stage, COUNT_CANDIDATES, arguments, AE_COUNT(arguments),
                               (ae_work){queries, 1, probing_cost(stage->is), 0}, error) &&
                    ae_region_read(queue, ae_byte_range(stage->candidates, 0, bytes), counts, error);
    *most = 0;
    for (size_t i = 0; ok && i < queries; i++)
        *most = ae_max(*most, counts[i]);
    free(counts);
    return ok;
}

/* Leaves each query's nearest codes, in order, in its first heap. */
static bool find_nearest(search_stage *stage, ae_error *error) {
    const ae_searcher *searcher = stage->searcher;
    ae_compute *compute = searcher->slicer.compute;
    stage->is.parts = parts_for(compute, stage->query_count, stage->is.wanted);
    const inquiry is = stage->is;
    const size_t queries = stage->query_count, items = queries * is.parts, sifting = sifting_cost(is);
    const ae_argument on_heaps[] = {AE_ARGUMENT(is), AE_BUFFER(stage->heaps)},
                      searching[] = {AE_ARGUMENT(is),
                                     AE_BUFFER(stage->heaps),
                                     AE_BUFFER(stage->queries),
                                     AE_BUFFER(stage->codes),
                                     AE_BUFFER(stage->numbers),
                                     AE_BUFFER(searcher->arrays[STARTS]),
                                     AE_BUFFER(stage->near_bins),
                                     AE_BUFFER(stage->candidates)};
    size_t candidates = is.count;
    return (stage->heaps = ae_buffer_create(&compute->queue, items * is.wanted * sizeof(ae_neighbour),
                                            "the neighbours", error)) &&
           run_kernel(stage, CLEAR, on_heaps, AE_COUNT(on_heaps),
                      (ae_work){items * is.wanted, 1, AE_SCATTERED_READ, 0}, error) &&
           (!is.probes || count_candidates(stage, &candidates, error)) &&
           run_kernel(stage, SEARCH, searching, AE_COUNT(searching),
                      (ae_work){items, ae_divide_up(candidates, is.parts),
                                distance_cost(searcher->index) + sifting, probing_cost(is)},
                      error) &&
           run_kernel(stage, MERGE, on_heaps, AE_COUNT(on_heaps),
                      (ae_work){queries, (size_t)(is.parts - 1) * is.wanted, sifting, 0}, error) &&
           run_kernel(stage, SORT, on_heaps, AE_COUNT(on_heaps),
                      (ae_work){queries, is.wanted - 1, sifting, 0}, error);
}

bool ae_searcher_run(const ae_searcher *searcher, const uint32_t *queries, size_t count, size_t probes,
                     size_t wanted, ae_neighbour *found, ae_error *error) {
    const ae_ivf_index *index = searcher->index;
    ae_queue *queue = &searcher->slicer.compute->queue;
    const cl_mem *arrays = searcher->arrays;
    const cl_uint near = (cl_uint)probes_of(index, probes), bins = (cl_uint)index->bins;
    cl_mem asked =
        ae_buffer_upload(queue, queries, count * index->words * sizeof *queries, "the queries", error);
    search_stage centres = {
        searcher, {.wanted = near, .count = bins}, count, asked, .codes = arrays[CENTRES]};
    bool ok = asked && (!near || find_nearest(&centres, error));
    search_stage codes = {searcher,
                          {0, (cl_uint)wanted, (cl_uint)index->count, bins, near, centres.is.parts * near,
                           (cl_uint)(wanted - searcher->spare)},
                          count,
                          asked,
                          arrays[CODES],
                          arrays[ORDER],
                          .near_bins = centres.heaps};
    const size_t width = wanted * sizeof *found;
    ok = ok && find_nearest(&codes, error) &&
         ae_region_read(queue, (ae_region){codes.heaps, 0, codes.is.parts * width, width, count}, found,
                        error);
    ae_buffer_destroy(asked);
    ae_buffer_destroy(centres.heaps);
    ae_buffer_destroy(codes.heaps);
    ae_buffer_destroy(codes.candidates);
    return ok;
}
