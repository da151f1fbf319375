/* The multiply-add instruction of each device and precision. TF32, BF16 and PTX are each 0 or 1; with
 * neither of the first two, operands are fp32. An operand word holds one value, or two in bf16: the one
 * that comes first in the sum is in the low half. */

#define WORD_DEPTH (BF16 ? 2 : 1)

#if ON_CPU

#if !BF16

/* sum + a * b in each lane. */
INLINE floatv multiply_add(floatv sum, floatv a, floatv b) {
    return a * b + sum;
}

#elif LANES == 16

INLINE floatv multiply_add(floatv sum, floatv a, floatv b) {
    __asm__("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

/* Rounds two vectors into one of words, keeping their order. */
INLINE floatv pair_along(floatv first, floatv second) {
    floatv words;
    __asm__("vcvtne2ps2bf16 %1, %2, %0" : "=v"(words) : "v"(first), "v"(second));
    return words;
}

/* The same, where each word takes the same lane of both. */
INLINE floatv pair_across(floatv first, floatv second) {
    const intv halves = LANE_NUMBERS | (LANE_NUMBERS + LANES) << 16;
    floatv words;
    __asm__("vpermw %1, %2, %0" : "=v"(words) : "v"(pair_along(first, second)), "v"(halves));
    return words;
}

#else

/* The same three in plain arithmetic, so that any processor can test the bf16 layouts. */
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

#elif TF32 || BF16

#if BF16
#define MMA "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32"
#else
#define MMA "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32"
#endif

/* A warp adds [16 rows, 8 words] times [8 words, 8 columns] to its sums. With g = lane / 4 and t = lane % 4,
 * a lane holds: of a, words t and t + 4 of rows g and g + 8, rows first; of b, words t and t + 4 of column
 * g; and of the sums, columns 2t and 2t + 1 of rows g and g + 8, columns first. */
INLINE void mma(float *sums, const uint *a, const uint *b) {
    __asm__(MMA " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
            : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

#endif
