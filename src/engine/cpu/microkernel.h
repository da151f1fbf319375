/* The innermost code of a product on a CPU. Each micro-kernel is one file of cl/cpu/microkernels, with a half
 * in C that declares it, and a half in OpenCL C. Between them, its `files` must define:
 *
 * - WORD_DEPTH, the values of the sum in a 32-bit word of a packed operand; see cl/cpu/layout.cl.
 * - With a depth of 2, pair_along, which rounds two vectors into one of words in their order.
 * - With a depth of 2, pair_across, whose words each take the same lane of both vectors.
 * - For AE_REGISTER_TILING, multiply_add.
 * - For AE_MATRIX_TILING, the TILE_ macros, and start_multiplying and stop_multiplying to go around them.
 *
 * A tiling's files build multiply_strip from those, which computes a strip_product of cl/cpu/pack.cl. It may
 * write sums past the product's edges, within AE_STRIP rows and the next multiple of 128 columns. */
#ifndef AE_ENGINE_CPU_MICROKERNEL_H
#define AE_ENGINE_CPU_MICROKERNEL_H

#include "engine/compute.h"

/* How a kind of instruction goes through the caches. */
typedef struct {
    const char *files[3];    /* they end with NULL */
    bool a_by_lane;          /* it cannot take an a that is packed by word */
    bool queues_ports;       /* it takes long enough to hide prefetching for the epilogue too */
    unsigned block_words;    /* of the sum, so that a strip of a stays in L1 */
    unsigned resident_words; /* of b that may stay in L2 */
    unsigned most_rows;      /* of a tile, whose sums are on a worker's stack */
    unsigned fetch_cost;     /* of a word from beyond L2, in multiply-adds */
} ae_tiling;

extern const ae_tiling AE_REGISTER_TILING, AE_MATRIX_TILING;

typedef struct {
    const char *name;
    const char *files[3]; /* its own comes first, and they end with NULL */
    ae_precision precision;
    const ae_tiling *tiling;
    unsigned lanes;                                   /* that it needs, or 0 for any */
    bool (*runs_on)(const ae_device_info *device);    /* NULL if it is only for tests */
    bool (*beats_fp32)(const ae_device_info *device); /* NULL for never */
} ae_microkernel;

/* What its kernels know as WORD_DEPTH. */
static inline size_t ae_word_depth(const ae_microkernel *microkernel) {
    return microkernel->precision == AE_BF16 ? 2 : 1;
}

/* The best that the device has for a precision, or NULL. $AETRAIN_MICROKERNEL names one to take instead, if
 * that has the precision and can run. */
const ae_microkernel *ae_microkernel_offered(const ae_device_info *device, ae_precision precision);

/* The same, or else an emulation. NULL if there is neither. */
const ae_microkernel *ae_microkernel_for(const ae_device_info *device, ae_precision precision);

#endif
