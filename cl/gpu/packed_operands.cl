/* Packed operands: the copies of operands that a GPU's products read, already rounded to the precision.
 *
 * A packed copy is a row-major grid of square blocks, PACKED_SIDE values a side. What lies past the matrix is
 * zero. So products need no bounds checks, and every load is a fixed offset from one pointer. That matters
 * because a tile is short: its time goes with its count of instructions.
 *
 * A "line" is a row of a or a column of b. An operand is "along" if its lines are rows in memory, and
 * "across" if the steps of the sum are. */

#define PACKED_SIDE (LARGE_BATCH ? WIDE_BLOCK_SIDE : BLOCK_SIDE)
#define BLOCK_VALUES (PACKED_SIDE * PACKED_SIDE)

#if BF16
typedef ushort element;
#else
typedef float element;
#endif

#define BLOCK_BYTES (BLOCK_VALUES * (uint)sizeof(element))

/* Volatile, or the compiler works out every address that depends on it before the loop over tiles, and has
 * no registers left. */
INLINE uint item_number(void) {
#if PTX
    uint number;
    __asm__ volatile("mov.u32 %0, %%tid.x;" : "=r"(number));
    return number % GROUP_SIZE;
#else
    return get_local_id(0);
#endif
}

/* In bf16 a row is half a cache line, and rows are ordered so that each load of a warp takes whole lines. */
INLINE uint row_start(uint row) {
    return (BF16 ? row % 4 * 8 + (row & 4) + row / 8 : row) * BLOCK_SIDE;
}

/* A wide block is swizzled as the tensor cores want it in local memory: each row's eight 16-byte pieces are
 * permuted by its number, so that eight rows of one piece lie in different banks. */
INLINE uint swizzled(uint row, uint column) {
    return row * WIDE_BLOCK_SIDE + (column ^ row % 8 * 8);
}

INLINE global element *packed_at(global element *operands, ae_place place, uint row, uint column) {
    const uint block =
        place.packed + row / PACKED_SIDE * divide_up(place.stride, PACKED_SIDE) + column / PACKED_SIDE;
    row %= PACKED_SIDE;
    column %= PACKED_SIDE;
    return operands + (size_t)block * BLOCK_VALUES +
           (LARGE_BATCH ? swizzled(row, column) : row_start(row) + column);
}

INLINE void store_packed(global element *address, float4 value) {
#if BF16
    uint2 words;
    __asm__("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(words.x) : "f"(value.y), "f"(value.x));
    __asm__("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(words.y) : "f"(value.w), "f"(value.z));
    *(global uint2 *)address = words;
#elif TF32
    uint4 words;
    __asm__("cvt.rna.tf32.f32 %0, %1;" : "=r"(words.x) : "f"(value.x));
    __asm__("cvt.rna.tf32.f32 %0, %1;" : "=r"(words.y) : "f"(value.y));
    __asm__("cvt.rna.tf32.f32 %0, %1;" : "=r"(words.z) : "f"(value.z));
    __asm__("cvt.rna.tf32.f32 %0, %1;" : "=r"(words.w) : "f"(value.w));
    *(global uint4 *)address = words;
#else
    store(address, value);
#endif
}

INLINE void finish_vector(uint kind, DESCRIBED const ae_record *op, const ports *self,
                          global element *operands, uint row, uint column, float4 sum, const float4 *in) {
    float4 out[AE_PORTS];
    finish(kind, self, row, column, sum, in, out);
    UNROLL for (uint port = 0; port < PACKED_PORTS; port++) {
        const ae_place place = op->out[port];
        if ((port == 0 || (port < most_outputs(kind) && !is_update(kind))) && place.packed)
            store_packed(packed_at(operands, place, row, column), out[port]);
    }
}

kernel void pack_operand(global const float *buffer, ae_place place, uint rows, global element *operands) {
    const uint quads = place.stride / 4, row = get_global_id(0) / quads,
               column = get_global_id(0) % quads * 4;
    if (row < rows)
        store_packed(packed_at(operands, place, row, column),
                     load(buffer + place.offset + (size_t)row * place.stride + column));
}

/* A tile's part of an operand. All but the pointer count blocks. */
typedef struct {
    global const element *operands;
    uint starts[2]; /* of each term */
    uint line_pitch, step_pitch;
    uint last_line;
} operand;

INLINE operand open_operand(global element *operands, local const ae_place *terms, bool along,
                            uint first_line, uint lines) {
    const uint width = divide_up(terms[0].stride, PACKED_SIDE), first = first_line / PACKED_SIDE;
    const uint line_pitch = along ? width : 1, skipped = first * line_pitch;
    return (operand){operands,
                     {terms[0].packed + skipped, terms[1].packed + skipped},
                     line_pitch,
                     along ? 1 : width,
                     (lines - 1) / PACKED_SIDE - first};
}

/* Lines past the matrix read its last block again, and their sums are never stored. */
INLINE global const element *block_at(operand from, bool second_term, uint line, uint step) {
    const uint start = second_term ? from.starts[1] : from.starts[0];
    return from.operands +
           (size_t)(start + min(line, from.last_line) * from.line_pitch + step * from.step_pitch) *
               BLOCK_VALUES;
}

/* A step is one block of the sum. The second term goes first, so that negating the sums subtracts it. */
typedef struct {
    operand a, b;
    uint terms, steps;
} product;

INLINE product open_product(local const ae_record *op, ae_tile tile, global element *operands, bool a_along,
                            bool b_along) {
    /* Only gradients have a second term, and knowing that saves the others its registers. */
    return (product){open_operand(operands, op->a, a_along, tile.row, op->rows),
                     open_operand(operands, op->b, b_along, tile.column, op->columns),
                     a_along ? 1 : op->terms, divide_up(op->depth, PACKED_SIDE)};
}

INLINE void negate(float (*sums)[8]) {
    UNROLL for (uint i = 0; i < 32; i++) {
        sums[i / 8][i % 8] = -sums[i / 8][i % 8];
    }
}
