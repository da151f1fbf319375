/* The labels of indexed rows and of queries, and the precision of a search: the share of the neighbours that
 * have their query's label. Labels match as classes do, but there may be any number of different ones. */
#ifndef AE_INFER_INDEX_LABELS_H
#define AE_INFER_INDEX_LABELS_H

#include <math.h>

#include "infer/job.h"
#include "store/index.h"

/* Counts the job's rows that have a label, and adds the labels to an index's tensors if there are any. */
bool ae_index_keep_labels(const ae_job *job, const char *output, ae_bundle *tensors, size_t *labelled,
                          ae_error *error);

/* Starts zeroed, and has no labelled queries unless both they and the index have labels. */
typedef struct {
    const ae_index *index;
    uint32_t *of_queries; /* numbered as the index's are, or AE_NO_LABEL */
    size_t labelled;
    bool same_rows; /* the queries are the indexed rows */
} ae_query_labels;

/* Clear them even if this fails. */
bool ae_query_labels_read(ae_query_labels *labels, const ae_index *index, const ae_job *job,
                          const char *output, ae_error *error);
void ae_query_labels_clear(ae_query_labels *labels);

/* Of the neighbours that have a label, as their queries do. Starts zeroed. */
typedef struct {
    size_t alike, all;
} ae_hits;

/* Counts the first `wanted` of the `length` that were found, passing over the query itself. */
void ae_hits_add(ae_hits *hits, const ae_query_labels *labels, size_t query, const ae_neighbour *found,
                 size_t length, size_t wanted);

static inline double ae_hits_precision(ae_hits hits) {
    return hits.all ? (double)hits.alike / (double)hits.all : NAN;
}

#endif
