#include "engine/cpu/microkernel.h"

#include <stdlib.h>
#include <string.h>

#include "cpu/microkernels/amx_bf16.cl"
#include "cpu/microkernels/avx512_bf16.cl"
#include "cpu/microkernels/emulated_amx.cl"
#include "cpu/microkernels/emulated_bf16.cl"
#include "cpu/microkernels/fp32.cl"

const ae_tiling AE_REGISTER_TILING = {.files = {"cpu/sparse.cl", "cpu/register_tile.cl"},
                                      .queues_ports = true,
                                      .block_words = 128,
                                      .resident_words = 1 << 17,
                                      .most_rows = 256,
                                      .fetch_cost = 16};

/* Processors with AMX have 2 MB of L2 for each core. */
const ae_tiling AE_MATRIX_TILING = {.files = {"cpu/matrix_tile.cl"},
                                    .a_by_lane = true,
                                    .block_words = 256,
                                    .resident_words = 1 << 18,
                                    .most_rows = 512,
                                    .fetch_cost = 128};

/* The better of two comes first. */
static const ae_microkernel *const ALL[] = {&FP32,          &AMX_BF16,     &AVX512_BF16,
                                            &EMULATED_BF16, &EMULATED_AMX, NULL};

/* Any will do if `name` is NULL. */
static const ae_microkernel *find(const ae_device_info *device, ae_precision precision, const char *name) {
    for (const ae_microkernel *const *next = ALL; *next; next++) {
        const ae_microkernel *kernel = *next;
        if (kernel->precision == precision && (!name || strcmp(name, kernel->name) == 0) &&
            (!kernel->lanes || kernel->lanes == ae_vector_lanes(device)) &&
            (!kernel->runs_on || kernel->runs_on(device)))
            return kernel;
    }
    return NULL;
}

const ae_microkernel *ae_microkernel_for(const ae_device_info *device, ae_precision precision) {
    const char *wish = getenv("AETRAIN_MICROKERNEL");
    const ae_microkernel *named = wish ? find(device, precision, wish) : NULL;
    return named ? named : find(device, precision, NULL);
}

const ae_microkernel *ae_microkernel_offered(const ae_device_info *device, ae_precision precision) {
    const ae_microkernel *found = ae_microkernel_for(device, precision);
    return found && found->runs_on ? found : NULL;
}
