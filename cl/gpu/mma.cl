/* The multiply-add instruction of the tensor cores. TF32, BF16 and PTX are each 0 or 1; with neither of the
 * first two, operands are fp32. An operand word holds one value, or two in bf16: the one that comes first in
 * the sum is in the low half. */

#define WORD_DEPTH (BF16 ? 2 : 1)

#if TF32 || BF16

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
