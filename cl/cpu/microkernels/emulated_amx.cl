/* AMX's tile instructions in plain arithmetic, so that any processor can test their layouts. No device offers
 * it. src/engine/cpu/microkernel.h has the contract. */
#ifndef __OPENCL_VERSION__

static const ae_microkernel EMULATED_AMX = {
    .name = "emulated_amx",
    .files = {"cpu/microkernels/emulated_amx.cl", "cpu/plain_rounding.cl"},
    .precision = AE_BF16,
    .tiling = &AE_MATRIX_TILING};

#else

#define WORD_DEPTH 2

typedef struct {
    float words[16][16];
} tile_register;

#define TILE_REGISTERS tile_register tiles[8] = {0}
#define EACH_WORD(statement)                                                                                 \
    _Pragma("nounroll") for (uint line = 0; line < 16; line++) for (uint word = 0; word < 16; word++)        \
        statement
#define TILE_LOAD(tile, address, pitch)                                                                      \
    EACH_WORD(tiles[tile].words[line][word] = (address)[line * (pitch) / sizeof(float) + word])
#define TILE_STREAM TILE_LOAD
#define TILE_STORE(tile, address, pitch)                                                                     \
    EACH_WORD((address)[line * (pitch) / sizeof(float) + word] = tiles[tile].words[line][word])
#define TILE_ZERO(tile) EACH_WORD(tiles[tile].words[line][word] = 0)
#define TILE_DOT(sums, a, b) dot_tiles(&tiles[sums], &tiles[a], &tiles[b])

/* As Intel's manual has tdpbf16ps: the low and the high halves have sums of their own. */
APART void dot_tiles(tile_register *sums, const tile_register *a, const tile_register *b) {
    for (uint row = 0; row < 16; row++) {
        float16 low = 0, high = 0;
        for (uint word = 0; word < 16; word++) {
            const uint x = as_uint(a->words[row][word]);
            const uint16 y = as_uint16(vload16(0, b->words[word]));
            low += as_float(x << 16) * as_float16(y << 16);
            high += as_float(x >> 16 << 16) * as_float16(y >> 16 << 16);
        }
        vstore16(vload16(0, sums->words[row]) + (low + high), 0, sums->words[row]);
    }
}

INLINE void start_multiplying(void) {
}
INLINE void stop_multiplying(void) {
}

#endif
