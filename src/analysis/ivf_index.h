/* Nearest neighbours among codes: Euclidean or cosine for real ones, and Hamming for bits. The codes are
 * sorted into bins by k-means, so that a search need scan only the bins near its query. */
#ifndef AE_ANALYSIS_IVF_INDEX_H
#define AE_ANALYSIS_IVF_INDEX_H

#include "analysis/slicer.h"

/* In the order of apply.metric's choices. Index files hold these values. */
typedef enum { AE_EUCLIDEAN, AE_COSINE, AE_METRIC_COUNT } ae_metric;

/* Arrays on the host. A code is `words` words: floats padded with zeros, or packed bits. */
typedef struct {
    bool bits;
    size_t count, words, bins;
    uint32_t *codes;   /* [count, words], bin after bin */
    uint32_t *order;   /* [count]: each one's row */
    uint32_t *starts;  /* [bins + 1] */
    uint32_t *centres; /* [bins, words] */
    /* For cosine, and else NULL: [words], which is subtracted from each code before it gets length 1. */
    float *mean;
} ae_ivf_index;

/* All but the arrays, for codes of `width` units. */
ae_ivf_index ae_ivf_shape(size_t count, size_t width, bool bits);

static inline const char *ae_ivf_metric_name(const ae_ivf_index *index) {
    if (index->bits)
        return "hamming";
    return index->mean ? "cosine" : "euclidean";
}

/* Writes a code into zeroed words. */
void ae_ivf_pack(const ae_ivf_index *index, const float *units, size_t width, uint32_t *words);

/* Fills in the mean, which the index must have, from codes that are not yet normalised. */
bool ae_ivf_find_mean(const ae_ivf_index *index, ae_error *error);

/* For cosine, centres packed codes and gives them length 1, unless they are zero. Else it does nothing. */
void ae_ivf_normalise(const ae_ivf_index *index, uint32_t *codes, size_t count);

/* Takes normalised codes in the order of their rows, sorts them, and fills in the other arrays, which start
 * zeroed. It reports progress in AE_IVF_ROUNDS rounds. */
enum { AE_IVF_ROUNDS = 11 };
bool ae_ivf_build(const ae_ivf_index *index, ae_slicer slicer, ae_error *error);

/* The distance is squared for real codes. Of two at one distance, the earlier row comes first. */
typedef struct {
    float distance;
    uint32_t row;
} ae_neighbour;

/* Gives the distance in the index's metric. */
float ae_ivf_distance(const ae_ivf_index *index, ae_neighbour neighbour);

enum { AE_IVF_ARRAYS = 4, AE_SEARCH_KERNELS = 5 };

typedef struct {
    const ae_ivf_index *index;
    ae_slicer slicer;
    ae_kernel kernels[AE_SEARCH_KERNELS];
    cl_mem arrays[AE_IVF_ARRAYS];
    /* A caller may set this. So many of the last wanted neighbours are no reason to scan more bins, and have
     * the row UINT32_MAX if the near bins lack them. */
    size_t spare;
} ae_searcher;

/* Close it even if this fails. */
bool ae_searcher_open(ae_searcher *searcher, const ae_ivf_index *index, ae_slicer slicer, ae_error *error);
void ae_searcher_close(ae_searcher *searcher);

/* How many queries one run should have at most, so that their neighbours take little memory. */
size_t ae_searcher_batch(const ae_searcher *searcher, size_t probes, size_t wanted);

/* Finds `wanted` neighbours, at most as many as there are codes, for each query. With 0 probes it scans all
 * bins. */
bool ae_searcher_run(const ae_searcher *searcher, const uint32_t *queries, size_t count, size_t probes,
                     size_t wanted, ae_neighbour *found, ae_error *error);

#endif
