/* Nearest neighbours among codes: Euclidean for real ones, and Hamming for bits. The codes are sorted into
 * bins by k-means, so that a search need scan only the bins near its query. */
#ifndef AE_ANALYSIS_IVF_INDEX_H
#define AE_ANALYSIS_IVF_INDEX_H

#include "analysis/slicer.h"

/* Arrays on the host. A code is `words` words: floats padded with zeros, or packed bits. */
typedef struct {
    bool bits;
    size_t count, words, bins;
    uint32_t *codes;   /* [count, words], bin after bin */
    uint32_t *order;   /* [count]: each one's row */
    uint32_t *starts;  /* [bins + 1] */
    uint32_t *centres; /* [bins, words] */
} ae_ivf_index;

/* All but the arrays, for codes of `width` units. */
ae_ivf_index ae_ivf_shape(size_t count, size_t width, bool bits);

/* Writes a code into zeroed words. */
void ae_ivf_pack(const ae_ivf_index *index, const float *units, size_t width, uint32_t *words);

/* Takes codes in the order of their rows, sorts them, and fills in the other arrays, which start zeroed. It
 * reports progress in AE_IVF_ROUNDS rounds. */
enum { AE_IVF_ROUNDS = 11 };
bool ae_ivf_build(const ae_ivf_index *index, ae_slicer slicer, ae_error *error);

/* The distance is squared for real codes. Of two at one distance, the earlier row comes first. */
typedef struct {
    float distance;
    uint32_t row;
} ae_neighbour;

enum { AE_IVF_ARRAYS = 4, AE_SEARCH_KERNELS = 5 };

typedef struct {
    const ae_ivf_index *index;
    ae_slicer slicer;
    ae_kernel kernels[AE_SEARCH_KERNELS];
    cl_mem arrays[AE_IVF_ARRAYS];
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
