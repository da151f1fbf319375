/* Holds out a share of a view's rows for validation. */
#ifndef AE_DATA_SPLIT_H
#define AE_DATA_SPLIT_H

#include "data/view.h"

typedef enum {
    AE_SPLIT_AUTO, /* the last rows if the schema has a window, and else random ones */
    AE_SPLIT_RANDOM,
    AE_SPLIT_DISTINCT, /* random ones, with their copies; see data/copies.h */
    AE_SPLIT_LAST
} ae_split_method;

typedef struct {
    ae_split_method method;
    double share;
    uint64_t seed;
} ae_split;

/* At least one row is held out. Both parts keep the file's order, and point into `numbers`, which the caller
 * releases.
 */
bool ae_view_split(const ae_view *view, ae_split how, ae_host_buffer *numbers, ae_subset *kept,
                   ae_subset *held_out, ae_error *error);

#endif
