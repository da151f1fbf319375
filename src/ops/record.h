/* What the host tells a kernel about an operation and a step. Both C and OpenCL C compile this file, so
 * every field has 32 bits.
 *
 * An operation is a source, which gives a matrix `sum`, and an epilogue, which maps each element of `sum`
 * and of up to three inputs to up to three outputs. */
#ifndef AE_OPS_RECORD_H
#define AE_OPS_RECORD_H

#ifdef __OPENCL_VERSION__
typedef uint ae_word;
#else
#include <stdint.h>
typedef uint32_t ae_word;
#endif

enum {
    AE_SLOTS = 8,     /* buffers that one plan can use */
    AE_PORTS = 3,     /* inputs, and outputs, of an epilogue */
    AE_ROW_ALIGN = 16 /* rows are padded with zeros to this many floats */
};

/* Column sums, and products that transpose a, may subtract a second term, from a[1] and b[1]. */
typedef enum {
    AE_FROM_NOTHING,
    AE_FROM_MATRIX,     /* a */
    AE_FROM_ROWS,       /* the step's rows of a, through the row numbers in b if there are any */
    AE_FROM_BYTE_ROWS,  /* the same, where a holds bytes */
    AE_FROM_PRODUCT,    /* a times b */
    AE_FROM_COLUMN_SUM, /* one row: the sum of a's rows */
    AE_FROM_ROW_ERROR   /* no epilogue: out[0] gets each row's squared distance between a and b,
                         * leaving out where b is NaN */
} ae_source;

typedef enum {
    AE_STORE,      /* out0 = sum */
    AE_ACCUMULATE, /* out0 = in0 + sum */
    AE_SCALE,      /* out0 = (sum - in0) * in1, where both inputs have one row */
    AE_FILL,       /* out0 = sum, or in0 where that is NaN */
    AE_ACTIVATE,   /* out0 = f(sum + in0), and out1 as ae_second says */
    AE_DERIVE,     /* out0 = sum * f'(x), where in0 = f(x) */
    AE_UNIFORM,    /* out0 = spread * a draw from [0, 1) */
    AE_NORMAL,     /* out0 = spread * a standard normal draw */
    /* Updates descend along sum / rows. They work in place: port 0 is the parameter, and the others are the
     * rule's state. */
    AE_MOMENTUM,
    AE_NESTEROV,
    AE_ADAM
} ae_epilogue;

typedef enum { AE_LINEAR, AE_LOGISTIC } ae_activation;

/* AE_ACTIVATE's second output. The two deltas are the loss's gradient at `sum`, with in1 as the target.
 * They are 0 where the target is NaN. */
typedef enum {
    AE_NO_SECOND,
    AE_ROUNDED,
    AE_BERNOULLI,
    AE_GAUSSIAN, /* out0 plus standard normal noise */
    AE_CROSS_ENTROPY_DELTA,
    AE_SQUARED_ERROR_DELTA
} ae_second;

typedef struct {
    ae_word epilogue, activation, second;
    ae_word key[4]; /* threefry's */
    float spread;
    float decay, beta2, epsilon;
} ae_math;

/* What changes from one step to the next. */
typedef struct {
    ae_word first_row, rows; /* the batch; a short one is padded with rows of zeros */
    ae_word counter[2];      /* threefry's step, low word first */
    float rate, momentum;    /* momentum is also Adam's beta1 */
    float unbias1, unbias2;  /* Adam's 1 / (1 - beta^t) */
} ae_step;

/* Offset and stride count floats. A stride of 0 repeats one row. */
typedef struct {
    ae_word slot, offset, stride;
    ae_word shadow; /* the first block of its copy on a GPU (see ops/shadows.h), or 0 */
} ae_place;

typedef struct {
    ae_word source, terms, transpose_a, transpose_b;
    ae_word rows, columns, depth; /* of `sum`, and the length of each of its sums */
    ae_word ordered, batched;
    ae_word sparse_terms; /* on a CPU, bit t is set if a[t] is likely to hold many zeros */
    ae_word owns_state;   /* on a GPU: a gradient that updates matrices which no other op touches */
    ae_word inputs, outputs;
    ae_place a[2], b[2], in[AE_PORTS], out[AE_PORTS];
    ae_math math;
} ae_record;

/* The fused engines cut each op into tiles: rectangles of `sum` that one work group computes. */
typedef struct {
    ae_word op, row, column, rows, columns;
    ae_word first_wait, wait_count;
    ae_word next; /* on a GPU, the same group's next tile */
} ae_tile;

/* A tile of step s starts once `op` has finished tiles * (s + same_step) tiles. */
typedef struct {
    ae_word op, tiles, same_step;
} ae_wait;

/* The work of one launch. In a resident one, which runs whole steps, tiles wait for each other. */
typedef struct {
    ae_word first_tile, end_tile, first_step, step_count;
    ae_word resident, spin_limit;
} ae_shift;

/* The counters that tiles wait on are this many words apart, a cache line each. Counter 0 is the engine's
 * own, and counter 1 + N counts the finished tiles of op N. */
enum { AE_COUNTER_SPACING = 32 };

enum {
    AE_BLOCK_SIDE = 32, /* of the square blocks that a GPU's products read */
    AE_MOST_WAITS = 32  /* of one tile in a GPU's resident launch */
};

#endif
