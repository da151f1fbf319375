/* A micro-kernel for bf16 in plain arithmetic, so that any processor can test the bf16 layouts. No device
 * offers it. src/engine/cpu/microkernel.h has the contract. */
#ifndef __OPENCL_VERSION__

static const ae_microkernel EMULATED_BF16 = {
    .name = "emulated_bf16",
    .files = {"cpu/microkernels/emulated_bf16.cl", "cpu/plain_rounding.cl"},
    .precision = AE_BF16,
    .tiling = &AE_REGISTER_TILING};

#else

#define WORD_DEPTH 2

INLINE floatv multiply_add(floatv sum, floatv a, floatv b) {
    const uintv x = as_uintv(a), y = as_uintv(b);
    return sum + as_floatv(x << 16) * as_floatv(y << 16) +
           as_floatv(x >> 16 << 16) * as_floatv(y >> 16 << 16);
}

#endif
