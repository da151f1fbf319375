/* The encoder's product and the selection of a top-k training step, on Hopper in bf16.
 *
 * Writing the net inputs takes as long as computing them, so they are rounded to bf16, and cut off at 0. A
 * row of them is padded to whole tiles, and followed by the maximum of each chunk. A chunk is the 32 columns
 * in which four lanes have eight sums each, and holds them in the order of the lanes. */

#define TILE_ROWS (2 * WIDE_BLOCK_SIDE)
#define TILE_COLUMNS WIDEST_WGMMA_TILE
#define TILES_DOWN ((ROWS + TILE_ROWS - 1) / TILE_ROWS)
#define TILES_ACROSS ((UNITS + TILE_COLUMNS - 1) / TILE_COLUMNS)
#define CHUNK 32
#define CHUNKS (TILES_ACROSS * TILE_COLUMNS / CHUNK)

INLINE global ushort *net_inputs_of(const top_k *self, uint row) {
    return (global ushort *)floats(self->workspace, self->of.net_inputs, row);
}

INLINE global ushort *maxima_of(const top_k *self, uint row) {
    return net_inputs_of(self, row) + CHUNKS * CHUNK;
}

/* ---- The product. A group's ring runs on from one tile to the next, so copies overlap the epilogue. ---- */

#define STEPS ((WIDTH + WIDE_BLOCK_SIDE - 1) / WIDE_BLOCK_SIDE)
#define INPUT_BLOCKS (TILE_ROWS / WIDE_BLOCK_SIDE)
#define STAGE_BLOCKS (INPUT_BLOCKS + TILE_COLUMNS / WIDE_BLOCK_SIDE)
#define STAGE_BYTES (STAGE_BLOCKS * BLOCK_BYTES)
#define STAGES (RING_BYTES / STAGE_BYTES)

/* Starts the copies for a group's nth step. The first lane of warp N copies block N. Past the end of a matrix
 * it copies the last block again. */
INLINE void copy_step(const top_k *self, const group_memory *memory, uint n) {
    const uint tile = get_group_id(0) + n / STEPS * get_num_groups(0), warp = item_number() / WARP_SIZE;
    if (item_number() % WARP_SIZE || warp >= STAGE_BLOCKS || tile >= TILES_DOWN * TILES_ACROSS)
        return;
    const bool of_input = warp < INPUT_BLOCKS;
    const uint line = of_input ? min(tile % TILES_DOWN * INPUT_BLOCKS + warp, (ROWS - 1U) / WIDE_BLOCK_SIDE)
                               : min(tile / TILES_DOWN * (STAGE_BLOCKS - INPUT_BLOCKS) + warp - INPUT_BLOCKS,
                                     (UNITS - 1U) / WIDE_BLOCK_SIDE),
               block = (of_input ? self->of.input.packed : self->of.encoder.value.packed) + line * STEPS +
                       n % STEPS;
    if (warp == 0)
        expect_bytes(barrier_of(memory, n % STAGES), STAGE_BYTES);
    copy_block(memory->ring + n % STAGES * STAGE_BYTES + warp * BLOCK_BYTES,
               self->operands + (size_t)block * BLOCK_VALUES, barrier_of(memory, n % STAGES));
}

INLINE uint rectified_pair(float2 values) {
    uint pair;
    __asm__("cvt.rn.relu.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(values.y), "f"(values.x));
    return pair;
}

INLINE uint larger_pair(uint a, uint b) {
    __asm__("max.bf16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    return a;
}

INLINE uint largest_pair_of_four_lanes(uint pair) {
    UNROLL for (uint distance = 1; distance < 4; distance *= 2) {
        uint other;
        __asm__ volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=r"(other) : "r"(pair), "r"(distance));
        pair = larger_pair(pair, other);
    }
    return pair;
}

/* Stores a lane's part of a chunk in its upper and its lower row, and gives a pair that holds each one's
 * maximum. */
INLINE uint2 finish_chunk(const top_k *self, uint row, uint first_column, const float2 *sums,
                          local const float2 *biases) {
    uint most[2];
    UNROLL for (uint lower = 0; lower < 2; lower++) {
        const uint4 pairs =
            (uint4)(rectified_pair(sums[lower] + biases[0]), rectified_pair(sums[2 + lower] + biases[4]),
                    rectified_pair(sums[4 + lower] + biases[8]),
                    rectified_pair(sums[6 + lower] + biases[12]));
        if (ROWS % TILE_ROWS == 0 || row + 8 * lower < ROWS)
            ((global uint4 *)(net_inputs_of(self, row + 8 * lower) + first_column))[item_number() % 4] =
                pairs;
        most[lower] = larger_pair(larger_pair(pairs.x, pairs.y), larger_pair(pairs.z, pairs.w));
    }
    return (uint2)(most[0], most[1]);
}

INLINE uint maxima_of_two_chunks(uint first, uint second) {
    return largest_pair_of_four_lanes(
        larger_pair(first & 0xffff | second << 16, first >> 16 | second & 0xffff0000));
}

INLINE void finish_net_inputs(const top_k *self, uint tile, local const float *biases) {
    const uint item = item_number(), first_column = tile / TILES_DOWN * TILE_COLUMNS,
               row = tile % TILES_DOWN * TILE_ROWS + item / WARP_SIZE * 16 + item % WARP_SIZE / 4;
    float2 sums[8];
    uint2 most[TILE_COLUMNS / CHUNK];
#define TAKE_PAIR(n, i)                                                                                      \
    {                                                                                                        \
        float x, y;                                                                                          \
        __asm__ volatile(SM_90A("mov.f32 %0, sum" #n "_" #i "x; mov.f32 %1, sum" #n "_" #i "y;")             \
                         : "=f"(x), "=f"(y));                                                                \
        sums[i] = (float2)(x, y);                                                                            \
    }
#define FINISH_CHUNK(n)                                                                                      \
    EACH_PAIR(TAKE_PAIR, n, )                                                                                \
    most[n] = finish_chunk(self, row, first_column + n * CHUNK, sums,                                        \
                           (local const float2 *)(biases + n * CHUNK) + item % 4);
    SUMS_256(FINISH_CHUNK, )
    uint2 maxima[4];
    UNROLL for (uint i = 0; i < 4; i++) {
        maxima[i] = (uint2)(maxima_of_two_chunks(most[2 * i].x, most[2 * i + 1].x),
                            maxima_of_two_chunks(most[2 * i].y, most[2 * i + 1].y));
    }
    const uint lower = item % 4;
    if (lower < 2 && row + 8 * lower < ROWS)
        *(global uint4 *)(maxima_of(self, row + 8 * lower) + first_column / CHUNK) =
            lower ? (uint4)(maxima[0].y, maxima[1].y, maxima[2].y, maxima[3].y)
                  : (uint4)(maxima[0].x, maxima[1].x, maxima[2].x, maxima[3].x);
}

TOP_K_KERNEL(encode_rows, GROUP_SIZE) {
    local float biases[TILE_COLUMNS] __attribute__((aligned(16)));
    SKIP_FIRST_ASSEMBLY();
    const top_k self = OPEN_TOP_K;
    const group_memory memory = open_group_memory(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    _Pragma("unroll 1") for (uint n = 0; n < STAGES; n++) {
        copy_step(&self, &memory, n);
    }
    uint n = 0;
    _Pragma("unroll 1") for (uint tile = get_group_id(0); tile < TILES_DOWN * TILES_ACROSS;
                             tile += get_num_groups(0)) {
        const uint unit = tile / TILES_DOWN * TILE_COLUMNS + item_number();
        const float bias = unit < UNITS ? floats(parameters, record.code_bias.value, 0)[unit] : -INFINITY;
        clear_sums(TILE_COLUMNS);
        _Pragma("unroll 1") for (uint step = 0; step < STEPS; step++, n++) {
            const uint stage = memory.ring + n % STAGES * STAGE_BYTES;
            await_copies(barrier_of(&memory, n % STAGES), n / STAGES % 2, failures);
            start_step(TILE_COLUMNS, false, stage + item_number() / WARPGROUP_SIZE * BLOCK_BYTES, true,
                       stage + INPUT_BLOCKS * BLOCK_BYTES, true);
            if (step)
                copy_step(&self, &memory, n - 1 + STAGES);
        }
        biases[item_number()] = bias;
        await_last_step();
        copy_step(&self, &memory, n - 1 + STAGES);
        finish_net_inputs(&self, tile, biases);
    }
}

/* ---- The selection. A warp has a row, whose largest values lie in the chunks with the largest maxima.
 *
 * A key is a value's bits, followed by the complement of its place. So no two are equal, and the first of
 * equal values has the larger key. ---- */

#define CHUNKS_A_LANE ((CHUNKS + WARP_SIZE - 1) / WARP_SIZE)
#define CHOSEN_A_LANE ((ACTIVE + WARP_SIZE - 1) / WARP_SIZE)
#define LAST_PLACE ((1U << UNIT_BITS) - 1)

INLINE uint key_of(uint value, uint place) {
    return value << UNIT_BITS | LAST_PLACE - place;
}

/* The least key that is among the warp's ACTIVE largest, found by bisection. */
INLINE uint find_threshold(const uint *keys, uint count) {
    uint threshold = 0, reached = 0;
    _Pragma("unroll 1") for (uint bit = 1U << 31; bit && reached != ACTIVE; bit /= 2) {
        reached = 0;
        UNROLL for (uint i = 0; i < count; i++) {
            reached += keys[i] >= threshold + bit;
        }
        __asm__ volatile("redux.sync.add.u32 %0, %0, -1;" : "+r"(reached));
        threshold += reached >= ACTIVE ? bit : 0;
    }
    return threshold;
}

/* Leaves the largest keys whose values are above 0 in `chosen`, followed by zeros. */
INLINE void choose_keys(const uint *keys, uint count, local uint *chosen) {
    const uint threshold = max(find_threshold(keys, count), LAST_PLACE + 1), lane = get_local_id(0);
    uint filled = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint i = 0; i < count; i++) {
        uint takers;
        __asm__ volatile("{ .reg .pred p; setp.ge.u32 p, %1, %2; vote.sync.ballot.b32 %0, p, -1; }"
                         : "=r"(takers)
                         : "r"(keys[i]), "r"(threshold));
        if (keys[i] >= threshold)
            chosen[filled + popcount(takers & ((1U << lane) - 1))] = keys[i];
        filled += popcount(takers);
    }
    for (uint slot = filled + lane; slot < CHOSEN_A_LANE * WARP_SIZE; slot += WARP_SIZE)
        chosen[slot] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void load_chunk(const top_k *self, uint row, uint chunk_key, uint *keys) {
    const uint first = chunk_key ? (~chunk_key & LAST_PLACE) * CHUNK : 0;
    UNROLL for (uint writer = 0; writer < 4; writer++) {
        const uint4 loaded = ((global const uint4 *)(net_inputs_of(self, row) + first))[writer],
                    four = chunk_key ? loaded : (uint4)0;
        const uint pairs[4] = {four.x, four.y, four.z, four.w};
        UNROLL for (uint i = 0; i < 8; i++) {
            const uint column = i / 2 * 8 + 2 * writer + i % 2;
            const bool is_unit = UNITS % TILE_COLUMNS == 0 || first + column < UNITS; /* padding may be NaN */
            keys[column] = is_unit ? key_of(pairs[i / 2] >> i % 2 * 16, first + column) : 0;
        }
    }
}

/* The entries of a row come in no order of size. */
TOP_K_KERNEL(select_units, WARP_SIZE) {
    local uint chosen[CHOSEN_A_LANE * WARP_SIZE];
    const top_k self = OPEN_TOP_K;
    const uint row = get_group_id(0), lane = get_local_id(0);
    uint chunk_keys[CHUNKS_A_LANE], keys[CHOSEN_A_LANE * CHUNK];
    UNROLL for (uint i = 0; i < CHUNKS_A_LANE; i++) {
        const uint chunk = i * WARP_SIZE + lane, most = maxima_of(&self, row)[min(chunk, CHUNKS - 1U)];
        chunk_keys[i] = chunk < CHUNKS && row < self.step.rows ? key_of(most, chunk) : 0;
    }
    choose_keys(chunk_keys, CHUNKS_A_LANE, chosen);
    UNROLL for (uint i = 0; i < CHOSEN_A_LANE; i++) {
        load_chunk(&self, row, chosen[i * WARP_SIZE + lane], keys + i * CHUNK);
    }
    choose_keys(keys, CHOSEN_A_LANE * CHUNK, chosen);
    for (uint entry = lane; entry < ACTIVE; entry += WARP_SIZE) {
        const uint key = chosen[entry];
        floats(workspace, record.values, row)[entry] = as_float(key >> UNIT_BITS << 16);
        floats(workspace, record.columns, row)[entry] = key ? (~key & LAST_PLACE) + 1 : 0;
    }
}
