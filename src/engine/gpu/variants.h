/* The forms of the GPU kernel. They differ in how they multiply, and so in their tiles and in the layout of
 * their packed operands. */
#ifndef AE_ENGINE_GPU_VARIANTS_H
#define AE_ENGINE_GPU_VARIANTS_H

#include "engine/schedule.h"

typedef struct {
    const char *const *files; /* which define run_tile for cl/gpu/run_tiles.cl, and end with NULL */
    bool large_batch;         /* its operands are packed in wide blocks */
    bool needs_sm_90a;        /* which the driver may refuse */
    ae_tiler *tile_of;
    ae_tile_timer *clocks_of;
} ae_gpu_variant;

/* The one that should be fastest for a plan, of those that the driver has not refused. */
const ae_gpu_variant *ae_gpu_variant_for(const ae_device_plan *plan);

#endif
