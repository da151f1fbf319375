/* The innermost code of a product on a CPU. Each micro-kernel is one file of cl/cpu/microkernels, with a half
 * in C that declares it, and a half in OpenCL C. Between them, its `files` must define:
 *
 * - WORD_DEPTH, the values of the sum in a 32-bit word of a packed operand. The first is in the low half.
 * With 2, also pair_along, which rounds two vectors into one of words in their order, and pair_across, whose
 * words each take the same lane of both.
 * - The packing functions and the layouts that cl/cpu/pack.cl describes.
 * - multiply_strip, which multiplies a strip of a by a panel of b into STRIP_ROWS x PANEL_COLUMNS sums. It
 * computes the whole tile even at an edge, and never reads the sums if they start from zero.
 * - list_rows and multiply_lists, for blocks of a that are mostly zeros. The first may always decline.
 *
 * One with a vector instruction needs only multiply_add, since AE_REGISTER_TILE_FILES build the rest from
 * that. */
#ifndef AE_ENGINE_CPU_MICROKERNEL_H
#define AE_ENGINE_CPU_MICROKERNEL_H

#include "engine/compute.h"

#define AE_REGISTER_TILE_FILES "cpu/pack.cl", "cpu/register_tile.cl", "cpu/sparse.cl"

enum { AE_4_LANES, AE_8_LANES, AE_16_LANES, AE_VECTOR_WIDTHS };

typedef struct {
    const char *files[6]; /* its own comes first, and they end with NULL */
    ae_precision precision;
    unsigned strip_rows[AE_VECTOR_WIDTHS]; /* 0 for a width that it lacks */
    unsigned panel_vectors;
    bool (*runs_on)(const ae_device_info *device);    /* NULL if it is only for tests */
    bool (*beats_fp32)(const ae_device_info *device); /* NULL for never */
} ae_microkernel;

/* The best that the device has for a precision, or NULL. */
const ae_microkernel *ae_microkernel_offered(const ae_device_info *device, ae_precision precision);

/* The same, or else an emulation. NULL if there is neither. */
const ae_microkernel *ae_microkernel_for(const ae_device_info *device, ae_precision precision);

unsigned ae_microkernel_rows(const ae_microkernel *microkernel, unsigned lanes);

#endif
