/* Rounds to bf16 words with plain arithmetic. src/engine/cpu/microkernel.h has the contract. */

INLINE floatv pair_across(floatv first, floatv second) {
    const uintv x = as_uintv(first), y = as_uintv(second);
    return as_floatv((x + 0x7fff + (x >> 16 & 1)) >> 16 | (y + 0x7fff + (y >> 16 & 1)) >> 16 << 16);
}

INLINE floatv pair_along(floatv first, floatv second) {
    return pair_across((floatv)(first.even, second.even), (floatv)(first.odd, second.odd));
}
