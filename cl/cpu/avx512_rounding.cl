/* Rounds to bf16 words with AVX-512's instructions. src/engine/cpu/microkernel.h has the contract. */

INLINE floatv pair_along(floatv first, floatv second) {
    floatv words;
    __asm__("vcvtne2ps2bf16 %1, %2, %0" : "=v"(words) : "v"(first), "v"(second));
    return words;
}

INLINE floatv pair_across(floatv first, floatv second) {
    const intv halves = LANE_NUMBERS | (LANE_NUMBERS + LANES) << 16;
    floatv words;
    __asm__("vpermw %1, %2, %0" : "=v"(words) : "v"(pair_along(first, second)), "v"(halves));
    return words;
}
