/* Vectors of LANES floats: a register on a CPU, and a 16-byte load on a GPU. ON_CPU is 1 or 0.
 * Rows start at multiples of AE_ROW_ALIGN floats and are padded, so every vector is aligned and whole. */
#pragma OPENCL FP_CONTRACT ON

#define INLINE static inline __attribute__((always_inline))
/* PoCL 5 crashes on inline assembly in a kernel's own body, so on a CPU it must stay in one of these. */
#define APART static __attribute__((noinline))
#define UNROLL _Pragma("unroll")
/* A long sum loads this many vectors before it adds any, and repeats the last where too few are left. A
 * branch around each load would make a GPU wait for them one by one. */
#define LOADS_AT_ONCE 8
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

typedef JOIN(float, LANES) floatv;
typedef JOIN(int, LANES) intv;
typedef JOIN(uint, LANES) uintv;
typedef JOIN(uchar, LANES) ucharv;
#define as_floatv JOIN(as_float, LANES)
#define as_intv JOIN(as_int, LANES)
#define as_uintv JOIN(as_uint, LANES)
#define convert_floatv JOIN(convert_float, LANES)

#if LANES == 16
#define LANE_NUMBERS ((intv)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#elif LANES == 8
#define LANE_NUMBERS ((intv)(0, 1, 2, 3, 4, 5, 6, 7))
#else
#define LANE_NUMBERS ((intv)(0, 1, 2, 3))
#endif

typedef union {
    floatv vector;
    float lanes[LANES];
} lane_array;

INLINE floatv load(global const float *address) {
    return *(global const floatv *)address;
}

INLINE void store(global float *address, floatv value) {
    *(global floatv *)address = value;
}

INLINE float add_lanes(floatv vector) {
#if LANES == 16
    const float4 four = (vector.lo.lo + vector.lo.hi) + (vector.hi.lo + vector.hi.hi);
#elif LANES == 8
    const float4 four = vector.lo + vector.hi;
#else
    const float4 four = vector;
#endif
    return (four.x + four.y) + (four.z + four.w);
}

/* Quicker than fmax, which takes care of NaN. */
#define LARGER(a, b) ((a) > (b) ? (a) : (b))

INLINE float largest_lane(floatv vector) {
#if LANES == 16
    const float8 eight = LARGER(vector.lo, vector.hi);
    const float4 four = LARGER(eight.lo, eight.hi);
#elif LANES == 8
    const float4 four = LARGER(vector.lo, vector.hi);
#else
    const float4 four = vector;
#endif
    const float2 two = LARGER(four.lo, four.hi);
    return LARGER(two.x, two.y);
}

INLINE uint divide_up(uint count, uint unit) {
    return (count + unit - 1) / unit;
}
