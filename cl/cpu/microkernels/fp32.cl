/* The micro-kernel for fp32, in plain OpenCL C for any processor. src/engine/cpu/microkernel.h has the
 * contract. */
#ifndef __OPENCL_VERSION__

static bool runs_anywhere(const ae_device_info *device) {
    (void)device;
    return true;
}

static const ae_microkernel FP32 = {.name = "fp32",
                                    .files = {"cpu/microkernels/fp32.cl"},
                                    .precision = AE_FP32,
                                    .tiling = &AE_REGISTER_TILING,
                                    .runs_on = runs_anywhere};

#else

#define WORD_DEPTH 1

INLINE floatv multiply_add(floatv sum, floatv a, floatv b) {
    return a * b + sum;
}

#endif
