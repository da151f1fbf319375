/* The micro-kernel for fp32, in plain OpenCL C for any processor. src/engine/cpu/microkernel.h has the
 * contract. */
#ifndef __OPENCL_VERSION__

static bool runs_anywhere(const ae_device_info *device) {
    (void)device;
    return true;
}

/* The sums fill 12 of AVX2's 16 registers, and 20 of AVX-512's 32. */
static const ae_microkernel FP32 = {.files = {"cpu/microkernels/fp32.cl", AE_REGISTER_TILE_FILES},
                                    .precision = AE_FP32,
                                    .strip_rows = {[AE_4_LANES] = 4, [AE_8_LANES] = 6, [AE_16_LANES] = 10},
                                    .panel_vectors = 2,
                                    .runs_on = runs_anywhere};

#else

#define WORD_DEPTH 1

INLINE floatv multiply_add(floatv sum, floatv a, floatv b) {
    return a * b + sum;
}

#endif
