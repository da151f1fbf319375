#include "analysis/ivf_index.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

enum { CODES, ORDER, STARTS, CENTRES, HOMES, PLACES, SORTED, BUFFER_COUNT };
enum { ASSIGN, DISTRIBUTE, ADD_UP, RECENTRE, ARRANGE, KERNEL_COUNT };
enum { CHUNKS = 64, ROUNDS = 10, SAMPLE_A_BIN = 64 };
enum { FLOATS_A_VECTOR = 16 }; /* part of an index file's format */

/* As in cl/analysis/ivf_index.cl. */
typedef struct {
    cl_uint count, skip, bins, chunks;
} sizes;

typedef struct {
    cl_uint queries, parts, wanted;
    cl_uint count, bins, probes;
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

static bool create_kernel(ae_kernel *kernel, const ae_ivf_index *index, ae_compute *compute, const char *name,
                          ae_error *error) {
    char defines[64];
    snprintf(defines, sizeof defines, "-DBITS=%d -DWORDS=%zu", index->bits, index->words);
    cl_program program =
        ae_compute_program(compute, (const char *[]){"analysis/ivf_index.cl", NULL}, defines, error);
    return program && ae_kernel_create(kernel, &compute->queue, program, name,
                                       ae_compute_on_cpu(compute) ? 1 : 64, error);
}

static size_t bytes_of(const ae_ivf_index *index, int buffer) {
    const size_t words[BUFFER_COUNT] = {index->count * index->words, index->count, index->bins + 1,
                                        index->bins * index->words,  index->count, index->bins * CHUNKS,
                                        index->count * index->words};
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

typedef struct {
    ae_queue *queue;
    ae_kernel kernels[KERNEL_COUNT];
    cl_mem buffers[BUFFER_COUNT];
    sizes are;
} builder;

/* `buffers` ends with -1. */
static bool launch(const builder *self, int kernel, size_t items, const int *buffers, ae_error *error) {
    ae_argument arguments[1 + BUFFER_COUNT] = {AE_ARGUMENT(self->are)};
    size_t count = 1;
    for (; *buffers >= 0; buffers++)
        arguments[count++] = AE_BUFFER(self->buffers[*buffers]);
    return ae_kernel_bind(&self->kernels[kernel], 0, arguments, count, error) &&
           ae_launch(self->queue, &self->kernels[kernel], items, "sort into bins", error);
}

static bool distribute(const builder *self, cl_uint sorts, ae_error *error) {
    enum { AFTER_BUFFERS = 4 };
    return ae_kernel_bind(&self->kernels[DISTRIBUTE], AFTER_BUFFERS, &AE_ARGUMENT(sorts), 1, error) &&
           launch(self, DISTRIBUTE, CHUNKS, (const int[]){HOMES, PLACES, ORDER, -1}, error);
}

static bool sort_into_bins(const builder *self, ae_error *error) {
    return launch(self, ASSIGN, self->are.count, (const int[]){CODES, CENTRES, HOMES, -1}, error) &&
           ae_buffer_zero(self->queue, self->buffers[PLACES], (size_t)self->are.bins * CHUNKS, error) &&
           distribute(self, false, error) &&
           launch(self, ADD_UP, 1, (const int[]){PLACES, STARTS, -1}, error) && distribute(self, true, error);
}

/* The centres start as evenly spaced codes, and settle on a sample. */
bool ae_ivf_build(const ae_ivf_index *index, ae_compute *compute, ae_error *error) {
    static const char *const NAMES[KERNEL_COUNT] = {"assign", "distribute", "add_up", "recentre", "arrange"};
    const size_t skip = ae_max(index->count / (SAMPLE_A_BIN * index->bins), 1);
    builder self = {.queue = &compute->queue,
                    .are = {(cl_uint)(index->count / skip), (cl_uint)skip, (cl_uint)index->bins, CHUNKS}};
    for (size_t bin = 0; bin < index->bins; bin++)
        memcpy(index->centres + bin * index->words,
               index->codes + bin * index->count / index->bins * index->words,
               index->words * sizeof(uint32_t));
    bool ok = upload(self.buffers, index, self.queue, error);
    for (int i = AE_IVF_ARRAYS; ok && i < BUFFER_COUNT; i++)
        ok = (self.buffers[i] = ae_buffer_create(self.queue, bytes_of(index, i), "the index's codes", error));
    for (int i = 0; ok && i < KERNEL_COUNT; i++)
        ok = create_kernel(&self.kernels[i], index, compute, NAMES[i], error);
    for (int round = 0; ok && round < ROUNDS; round++)
        ok = sort_into_bins(&self, error) && launch(&self, RECENTRE, index->bins * index->words,
                                                    (const int[]){CODES, ORDER, STARTS, CENTRES, -1}, error);
    self.are = (sizes){(cl_uint)index->count, 1, self.are.bins, CHUNKS};
    ok = ok && sort_into_bins(&self, error) &&
         launch(&self, ARRANGE, index->count, (const int[]){CODES, ORDER, SORTED, -1}, error);
    for (int i = 0; ok && i < AE_IVF_ARRAYS; i++)
        ok = ae_region_read(self.queue,
                            ae_byte_range(self.buffers[i == CODES ? SORTED : i], 0, bytes_of(index, i)),
                            array_of(index, i), error);
    for (int i = 0; i < KERNEL_COUNT; i++)
        ae_kernel_destroy(&self.kernels[i]);
    for (int i = 0; i < BUFFER_COUNT; i++)
        ae_buffer_destroy(self.buffers[i]);
    return ok;
}

bool ae_searcher_open(ae_searcher *searcher, const ae_ivf_index *index, ae_compute *compute,
                      ae_error *error) {
    *searcher = (ae_searcher){.index = index, .compute = compute};
    return create_kernel(&searcher->search, index, compute, "search", error) &&
           create_kernel(&searcher->merge, index, compute, "merge", error) &&
           upload(searcher->arrays, index, &compute->queue, error);
}

void ae_searcher_close(ae_searcher *searcher) {
    ae_kernel_destroy(&searcher->search);
    ae_kernel_destroy(&searcher->merge);
    for (int i = 0; i < AE_IVF_ARRAYS; i++)
        ae_buffer_destroy(searcher->arrays[i]);
}

/* Enough to fill the device, unless that would leave long lists to merge. The results do not depend on it. */
static cl_uint parts_for(const ae_compute *compute, inquiry is) {
    enum { MOST_MERGED = 2048 };
    const size_t items =
        (size_t)ae_compute_device(compute)->compute_units * (ae_compute_on_cpu(compute) ? 1 : 1024);
    return (cl_uint)ae_max(ae_min(items / is.queries, MOST_MERGED / is.wanted), 1);
}

/* Makes `found`, with each query's nearest codes. Without `near_bins` it scans them all. */
static bool find_nearest(const ae_searcher *searcher, inquiry is, cl_mem queries, cl_mem codes,
                         cl_mem numbers, cl_mem near_bins, cl_mem *found, ae_error *error) {
    ae_queue *queue = &searcher->compute->queue;
    const size_t bytes = (size_t)is.queries * is.wanted * sizeof(ae_neighbour);
    is.parts = parts_for(searcher->compute, is);
    cl_mem lists = ae_buffer_create(queue, is.parts * bytes, "the neighbours", error);
    const ae_argument searching[] = {AE_ARGUMENT(is),     AE_BUFFER(lists),
                                     AE_BUFFER(queries),  AE_BUFFER(codes),
                                     AE_BUFFER(numbers),  AE_BUFFER(searcher->arrays[STARTS]),
                                     AE_BUFFER(near_bins)},
                      merging[] = {AE_ARGUMENT(is), AE_BUFFER(lists), AE_BUFFER(*found)};
    const bool ok = lists && (*found = ae_buffer_create(queue, bytes, "the neighbours", error)) &&
                    ae_kernel_bind(&searcher->search, 0, searching, AE_COUNT(searching), error) &&
                    ae_launch(queue, &searcher->search, (size_t)is.queries * is.parts, "search", error) &&
                    ae_kernel_bind(&searcher->merge, 0, merging, AE_COUNT(merging), error) &&
                    ae_launch(queue, &searcher->merge, is.queries, "merge", error);
    ae_buffer_destroy(lists);
    return ok;
}

bool ae_searcher_run(const ae_searcher *searcher, const uint32_t *queries, size_t count, size_t probes,
                     size_t wanted, ae_neighbour *found, ae_error *error) {
    const ae_ivf_index *index = searcher->index;
    ae_queue *queue = &searcher->compute->queue;
    const cl_mem *arrays = searcher->arrays;
    const inquiry for_codes = {.queries = (cl_uint)count,
                               .wanted = (cl_uint)wanted,
                               .count = (cl_uint)index->count,
                               .bins = (cl_uint)index->bins,
                               .probes = probes < index->bins ? (cl_uint)probes : 0},
                  for_bins = {
                      .queries = for_codes.queries, .wanted = for_codes.probes, .count = for_codes.bins};
    cl_mem asked =
               ae_buffer_upload(queue, queries, count * index->words * sizeof *queries, "the queries", error),
           near_bins = NULL, answers = NULL;
    const bool ok =
        asked &&
        (!for_codes.probes ||
         find_nearest(searcher, for_bins, asked, arrays[CENTRES], NULL, NULL, &near_bins, error)) &&
        find_nearest(searcher, for_codes, asked, arrays[CODES], arrays[ORDER], near_bins, &answers, error) &&
        ae_region_read(queue, ae_byte_range(answers, 0, count * wanted * sizeof *found), found, error);
    ae_buffer_destroy(asked);
    ae_buffer_destroy(near_bins);
    ae_buffer_destroy(answers);
    return ok;
}
