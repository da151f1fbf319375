/* What each source and epilogue needs. Plans are checked against these tables, and kernels get them as
 * defines, so nothing else lists which ops have what. */
#ifndef AE_OPS_TRAITS_H
#define AE_OPS_TRAITS_H

#include <stdbool.h>

#include "ops/record.h"

typedef enum { AE_ABSENT, AE_OPTIONAL, AE_REQUIRED } ae_presence;

typedef struct {
    const char *name;
    ae_presence a, b;
    bool second_term; /* may be subtracted */
    bool
        has_length; /* its parameters are those of sparse matrices, and say how long it works on an element */
    bool no_epilogue;
    bool scatters; /* it has no epilogue either, and its outputs have shapes of their own */
    bool common;   /* see ae_op_set */
} ae_source_traits;

typedef struct {
    unsigned least, most;
} ae_port_count;

typedef struct {
    const char *name;
    ae_port_count inputs, outputs;
    ae_draw draw;
    bool has_state; /* which then decides the draw */
    bool updates;   /* a parameter and its optimiser's state, in place */
    bool common;
} ae_epilogue_traits;

extern const ae_source_traits AE_SOURCES[AE_SOURCE_COUNT];
extern const ae_epilogue_traits AE_EPILOGUES[AE_EPILOGUE_COUNT];

ae_draw ae_epilogue_draw(const ae_epilogue *epilogue);

/* What a kernel has compiled in, with a bit for each member of an enum. A plan compiles what it uses. The
 * common members are always there, so that the plans of a usual run share one program, which is slow to
 * build. */
typedef struct {
    uint32_t sources, epilogues, activations, states, losses;
} ae_op_set;

ae_op_set ae_common_ops(void);

ae_op_set ae_op_set_union(ae_op_set a, ae_op_set b);

/* Adds the ops that usually come with some of these, for the same reason. */
ae_op_set ae_op_set_widened(ae_op_set set);

/* All that dense autoencoders, classifiers and plain RBMs can use. */
ae_op_set ae_dense_ops(void);

static inline bool ae_op_sets_equal(ae_op_set a, ae_op_set b) {
    return a.sources == b.sources && a.epilogues == b.epilogues && a.activations == b.activations &&
           a.states == b.states && a.losses == b.losses;
}

#define AE_ALL_OPS ((ae_op_set){~0U, ~0U, ~0U, ~0U, ~0U})

typedef struct {
    char text[384];
} ae_op_defines;

/* The set and the traits, as the options that cl/common/traits.cl needs. */
ae_op_defines ae_op_set_defines(ae_op_set set);

#endif
