/* A micro-kernel for bf16 in plain arithmetic, so that any processor can test the bf16 layouts. No device
 * offers it. src/engine/cpu/microkernel.h has the contract. */
#ifndef __OPENCL_VERSION__

static const ae_microkernel EMULATED_BF16 = {
    .files = {"cpu/microkernels/emulated_bf16.cl", AE_REGISTER_TILE_FILES},
    .precision = AE_BF16,
    .strip_rows = {[AE_4_LANES] = 4, [AE_8_LANES] = 6, [AE_16_LANES] = 10},
    .panel_vectors = 2};

#else

#define WORD_DEPTH 2

INLINE floatv multiply_add(floatv sum, floatv a, floatv b) {
    const uintv x = as_uintv(a), y = as_uintv(b);
    return sum + as_floatv(x << 16) * as_floatv(y << 16) +
           as_floatv(x >> 16 << 16) * as_floatv(y >> 16 << 16);
}

INLINE floatv pair_across(floatv first, floatv second) {
    const uintv x = as_uintv(first), y = as_uintv(second);
    return as_floatv((x + 0x7fff + (x >> 16 & 1)) >> 16 | (y + 0x7fff + (y >> 16 & 1)) >> 16 << 16);
}

INLINE floatv pair_along(floatv first, floatv second) {
    return pair_across((floatv)(first.even, second.even), (floatv)(first.odd, second.odd));
}

#endif
