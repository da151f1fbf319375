/* What the host tells the kernels of a top-k training step. Both compile this file. */
#ifndef AE_ENGINE_GPU_TOP_K_RECORD_H
#define AE_ENGINE_GPU_TOP_K_RECORD_H

#ifndef __OPENCL_VERSION__
#include "ops/record.h"
#endif

/* A unit's list names the entries of the batch's code that it has. A long one is cut into segments of this
 * length, so that a unit which fires on most rows holds nothing up. */
#define SEGMENT_LENGTH 64

/* What the selection on Hopper can hold in a warp's registers, and tell apart in a word. It needs the least
 * number of units to fit its padded rows into those of the net inputs. */
#define MOST_ACTIVE 128
#define UNIT_BITS 17
#define FEWEST_UNITS WIDEST_WGMMA_TILE

/* The value lies in the parameters' buffer, and the moments in the optimiser's. */
typedef struct {
    ae_place value, moments[2];
    ae_update_parameters rule;
} ae_adam_parameter;

typedef struct {
    ae_adam_parameter encoder, code_bias, decoder, output_bias;
    ae_place idleness; /* among the parameters */
    ae_revival revival;
    /* In the workspace. The last two have a row for each unit, and the marks are 0 between steps. */
    ae_place input, gradient_input, target, net_inputs, values, columns, delta, code_delta, marks, lists;
    /* In the scratch buffer. The first two are 0 between steps. A segment's sums are two rows, the encoder's
     * and the decoder's, and one number for the bias. */
    ae_place firings, segment_count, first_segments, segment_units, segment_sums, segment_biases,
        bias_gradients;
    ae_place errors;
} ae_top_k_record;

#endif
