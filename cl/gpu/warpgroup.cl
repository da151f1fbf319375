/* The instructions with which a warpgroup multiplies on Hopper, and the ring in local memory that they read.
 *
 * The sums are PTX registers that the compiler does not know of, so that it cannot move them while a wgmma
 * is writing to them. A warp has 16 rows of them. With g = lane / 4 and t = lane % 4, a lane has columns 2t
 * and 2t + 1 of every 8, in rows g and g + 8. */

#define SCRATCH_FLOATS 4 /* all is in the ring */
#define MOST_STAGES 12
#define WARPGROUP_SIZE 128

/* A work item has 16 sums in every 32 columns. These apply F to the numbers of those sixteens. */
#define SUMS_32(F, then) F(0)
#define SUMS_64(F, then) SUMS_32(F, then) then F(1)
#define SUMS_128(F, then) SUMS_64(F, then) then F(2) then F(3)
#define SUMS_192(F, then) SUMS_128(F, then) then F(4) then F(5)
#define SUMS_256(F, then) SUMS_192(F, then) then F(6) then F(7)
#define PAIR(n, i) "sum" #n "_" #i "x, sum" #n "_" #i "y"
#define EACH_PAIR(F, n, then)                                                                                \
    F(n, 0) then F(n, 1) then F(n, 2) then F(n, 3) then F(n, 4) then F(n, 5) then F(n, 6) then F(n, 7)
#define NAMES_OF(n) EACH_PAIR(PAIR, n, ", ")

typedef struct {
    uint ring;     /* its address; a barrier for each stage follows it */
    uint parities; /* bit N is that of the next phase of stage N's barrier */
} group_memory;

INLINE local float *scratch_of(const group_memory *memory) {
    return (local float *)(size_t)memory->ring;
}

INLINE uint barrier_of(const group_memory *memory, uint stage) {
    return memory->ring + RING_BYTES + 8 * stage;
}

/* The swizzle goes by the address, so the ring must start at a multiple of 1,024 bytes. */
INLINE group_memory open_group_memory(local float *declared) {
    uint start;
    __asm__ volatile(SM_90A(".reg .f32 " SUMS_256(NAMES_OF, ", ") ";"));
    DECLARE_LOCAL_MEMORY(start, RING_AND_BARRIER_BYTES);
    const group_memory memory = {(start + 1023) / 1024 * 1024, 0};
    if (item_number() < MOST_STAGES)
        open_mbarrier(barrier_of(&memory, item_number()));
    return memory;
}

/* How wgmma is told of an operand: rows of 128 swizzled bytes, in groups of eight, and in blocks. */
INLINE ulong describe_operand(uint address) {
    return (address >> 4 & 0x3fff) | (ulong)(BLOCK_BYTES >> 4) << 16 | (ulong)(1024 >> 4) << 32 | 1UL << 62;
}

/* Runs the statement that F makes for a warpgroup's number of `columns`, which is a constant. */
#define OF_WIDTH(F)                                                                                          \
    if (columns == 32)                                                                                       \
        F(32);                                                                                               \
    else if (columns == 64)                                                                                  \
        F(64);                                                                                               \
    else if (columns == 128)                                                                                 \
        F(128);                                                                                              \
    else if (columns == 192)                                                                                 \
        F(192);                                                                                              \
    else                                                                                                     \
        F(256)

INLINE void clear_sums(uint columns) {
#define CLEAR_PAIR(n, i) "mov.b64 {" PAIR(n, i) "}, 0;"
#define CLEAR_SIXTEEN(n) EACH_PAIR(CLEAR_PAIR, n, "")
#define CLEAR(width) __asm__ volatile(SM_90A(SUMS_##width(CLEAR_SIXTEEN, "")))
    OF_WIDTH(CLEAR);
}

/* A warpgroup starts to add 16 steps of the sum to its 64 rows, or to subtract them. All but `a` and `b` are
 * constants. */
INLINE void start_wgmma(uint columns, bool subtracts, ulong a, bool a_along, ulong b, bool b_along) {
#define WGMMA(width, signs_and_transposes)                                                                   \
    __asm__ volatile(SM_90A("wgmma.mma_async.sync.aligned.m64n" #width "k16.f32.bf16.bf16 {" SUMS_##width(   \
        NAMES_OF, ", ") "}, %0, %1, 1, " signs_and_transposes ";")                                           \
                     :                                                                                       \
                     : "l"(a), "l"(b))
#define NEGATED_GRADIENT(width) WGMMA(width, "-1, 1, 1, 1")
#define GRADIENT(width) WGMMA(width, "1, 1, 1, 1")
#define FORWARD(width) WGMMA(width, "1, 1, 0, 1")
#define BACKWARD(width) WGMMA(width, "1, 1, 0, 0")
    if (subtracts)
        OF_WIDTH(NEGATED_GRADIENT);
    else if (!a_along)
        OF_WIDTH(GRADIENT);
    else if (!b_along)
        OF_WIDTH(FORWARD);
    else
        OF_WIDTH(BACKWARD);
}

/* Starts on the blocks at `a` and `b`, and returns when both warpgroups are done with the step before. */
INLINE void start_step(uint columns, bool subtracts, uint a, bool a_along, uint b, bool b_along) {
    __asm__ volatile(SM_90A("wgmma.fence.sync.aligned;") : : : "memory");
    UNROLL for (uint k = 0; k < WIDE_BLOCK_SIDE; k += 16) {
        start_wgmma(columns, subtracts, describe_operand(a) + (a_along ? k / 8 : k * 8), a_along,
                    describe_operand(b) + (b_along ? k / 8 : k * 8), b_along);
    }
    __asm__ volatile(SM_90A("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;")
                     :
                     :
                     : "memory");
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void await_last_step(void) {
    __asm__ volatile(SM_90A("wgmma.wait_group.sync.aligned 0;") : : : "memory");
    barrier(CLK_LOCAL_MEM_FENCE);
}
