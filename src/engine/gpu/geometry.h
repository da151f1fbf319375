/* The sizes that the host and the GPU kernel must agree on. Both compile this file. */
#ifndef AE_ENGINE_GPU_GEOMETRY_H
#define AE_ENGINE_GPU_GEOMETRY_H

#define GROUP_SIZE 256
#define WARP_SIZE 32
#define WARPS (GROUP_SIZE / WARP_SIZE)

/* Products read square blocks of their operands, and a warp computes one such block of sums. */
#define BLOCK_SIDE 32

/* The largest tile of a product, which has a block for each warp. */
#define LARGE_TILE_ROWS (4 * BLOCK_SIDE)
#define LARGE_TILE_COLUMNS (2 * BLOCK_SIDE)

/* An op keeps the packed copies of this many outputs current; an update, only that of its parameter. */
#define PACKED_PORTS 2

/* In a tile of gathered rows, a work item takes at most this many vectors. */
#define GATHERED_ROWS 8

/* Of one tile in a resident launch: each is watched by one lane of a warp. */
#define MOST_WAITS WARP_SIZE

#endif
