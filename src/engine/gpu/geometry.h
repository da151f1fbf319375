/* The sizes that the host and the GPU kernel must agree on. Both compile this file. */
#ifndef AE_ENGINE_GPU_GEOMETRY_H
#define AE_ENGINE_GPU_GEOMETRY_H

#define GROUP_SIZE 256
#define WARP_SIZE 32
#define WARPS (GROUP_SIZE / WARP_SIZE)

/* The columns of which each lane of a warp has one vector. */
#define WARP_COLUMNS (4 * WARP_SIZE)

/* The work items that share a short sum, in a kernel for one op. A long one has a warp. */
#define FEW_PARTS 8

/* Lists differ in length, and a long one holds up only its own group. */
#define LIST_GROUP_SIZE 64

/* Products read square blocks of their operands, and a warp computes one such block of sums. */
#define BLOCK_SIDE 32

/* The largest tile of a product, which has a block for each warp. */
#define LARGE_TILE_ROWS (4 * BLOCK_SIDE)
#define LARGE_TILE_COLUMNS (2 * BLOCK_SIDE)

/* With large batches, the blocks of operands have rows of 128 bytes. A tile is one such block of sums, or two
 * blocks high and one or more wide. */
#define WIDE_BLOCK_SIDE 64
#define WIDEST_WGMMA_TILE 256
#define WIDEST_MMA_TILE 128

/* Of local memory on Hopper. The second has room to align the first, and must be a plain number. */
#define RING_BYTES 196608
#define RING_AND_BARRIER_BYTES 197760

/* The same with small batches, for three matrices of the largest tile. */
#define KEPT_UPDATE_BYTES 98304

/* The padded block of sums that each warp leaves in local memory when batches are small. */
#define WARP_PITCH (BLOCK_SIDE + 4)
#define WARP_FLOATS (BLOCK_SIDE * WARP_PITCH)

/* The flags that a kernel raises. After the first the host replays the steps, and the second is fatal. */
enum { WAIT_TIMED_OUT, COPY_TIMED_OUT, FAILURE_KINDS };

/* An op keeps the packed copies of this many outputs current; an update, only that of its parameter. */
#define PACKED_PORTS 2

/* In a tile of gathered rows, a work item takes at most this many vectors. */
#define GATHERED_ROWS 8

/* Of one tile in a resident launch: each is watched by one lane of a warp, whose last lanes watch for the
 * next tile's operands. */
#define MOST_WAITS 24

#endif
