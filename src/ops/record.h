/* What the host tells a kernel about an operation and a step. Both C and OpenCL C compile this file, so
 * every field has 32 bits.
 *
 * An operation is a source, which gives a matrix `sum`, and an epilogue, which maps each element of `sum`
 * and of up to three inputs to up to three outputs. A fused kernel has the extras compiled in only if its
 * plan uses one, so that they cost the usual steps nothing. */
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
    AE_FROM_ROW_ERROR,  /* no epilogue: out[0] gets each row's squared distance between a and b,
                         * leaving out where b is NaN */
    /* Extras. */
    AE_FROM_FIRST_COLUMN, /* a's, in every column */
    AE_FROM_ROW_SUM,      /* one column: what the ae_reduction in `variant` makes of each row of a and b */
    AE_FROM_CLASSES,      /* 1 in the column that the step's entry of a names; NaN for AE_NO_CLASS */
    AE_FROM_PICTURES,     /* a's rows, shifted and flipped by the draws in b's rows; see ae_picture_draw */
    AE_FROM_RANKS         /* no epilogue, and no kernel: out[0] becomes its sum over all ranks */
} ae_source;

#define AE_NO_CLASS 0xFFFFFFFFU

/* Where b is NaN, it adds nothing. */
typedef enum {
    AE_DOT,           /* of a and b */
    AE_DISTANCE,      /* squared */
    AE_LOGISTIC_LOSS, /* the cross-entropy of the logistic of a, with b as the target */
    AE_MASS_GAIN,     /* g(rate * a) - g(momentum * a), where g is the integral of the activation */
    AE_LOG_SUM_EXP,   /* of a */
    AE_SOFTMAX_LOSS,  /* the cross-entropy of the softmax of a, with b as the target */
    AE_MISCLASSIFIED  /* 1 - b, at the first of a's largest */
} ae_reduction;

/* A share `level` of the pictures moves by up to `spread` pixels each way, and zeros come in at the edges.
 * Then each flip that has its bit in `variant` is made on half of them. These are the columns of the draws.
 */
typedef enum {
    AE_FLIP_ACROSS,
    AE_FLIP_DOWN,
    AE_SHIFT_ACROSS,
    AE_SHIFT_DOWN,
    AE_SHIFTS,
    AE_PICTURE_DRAWS
} ae_picture_draw;

typedef enum {
    AE_STORE,               /* out0 = sum */
    AE_ACCUMULATE,          /* out0 = in0 + sum */
    AE_SCALE,               /* out0 = (sum - in0) * in1, where both inputs have one row */
    AE_FILL,                /* out0 = sum, or in0 where that is NaN */
    AE_ACTIVATE,            /* out0 = f(sum + in0), and out1 as ae_second says */
    AE_ACTIVATION_GRADIENT, /* out0 = sum * f'(x), where in0 = f(x) */
    AE_UNIFORM,             /* out0 = spread * a draw from [0, 1) */
    AE_NORMAL,              /* out0 = spread * a standard normal draw */
    /* Extras. */
    AE_NOISE,    /* out0 = sum + spread * a standard normal draw */
    AE_MASK,     /* out0 = 0 with the chance `level`, and else weight * sum */
    AE_BLEND,    /* out0 = rate * sum + momentum * in0 */
    AE_CLIP,     /* out0 = in0, shrunk if the root of sum is above level * rows */
    AE_SPARSITY, /* out1 = weight * rows * KL(level || sum / rows), and out0 = its slope along sum */
    AE_ADD_ACTIVATION_GRADIENT, /* out0 = in1 + sum * f'(x), where in0 = f(x) */
    AE_SOFTMAX,                 /* out0 = exp(in0 - sum) - in1, or 0 where in1 is NaN */
    AE_TEMPER, /* out0 = the second output of f(t * sum + (1 - t) * in0), where t = level + weight * rate */
    AE_ACCEPT, /* out0 = 1 with the chance exp(weight * (sum - in0)), and else 0 */
    AE_SWAP,   /* out0 = in0 and out1 = in1, or the reverse where sum is not 0 */
    /* Updates descend along sum / rows. They work in place: port 0 is the parameter, and the others are the
     * rule's state. */
    AE_MOMENTUM,
    AE_NESTEROV,
    AE_ADAM
} ae_epilogue;

/* The last two are extras. */
typedef enum { AE_LINEAR, AE_LOGISTIC, AE_RECTIFIED, AE_TANH } ae_activation;

/* AE_ACTIVATE's second output. The two deltas are the loss's gradient at `sum`, with in1 as the target.
 * They are 0 where the target is NaN. */
typedef enum {
    AE_NO_SECOND,
    AE_ROUNDED,
    AE_BERNOULLI,
    AE_GAUSSIAN,        /* out0 plus standard normal noise */
    AE_NOISY_RECTIFIED, /* max(0, x + normal noise whose variance is the logistic of x) */
    AE_CROSS_ENTROPY_DELTA,
    AE_SQUARED_ERROR_DELTA
} ae_second;

typedef struct {
    ae_word epilogue, activation, second;
    ae_word key[4]; /* threefry's */
    float spread;
    float decay, beta2, epsilon;
    /* For extras. */
    float level, weight;
    ae_word variant, height, width;
} ae_math;

/* What changes from one step to the next. */
typedef struct {
    ae_word first_row, rows; /* the batch; a short one is padded with rows of zeros */
    ae_word counter[2];      /* threefry's step, low word first */
    float rate, momentum;    /* momentum is also Adam's beta1 */
    float unbias1, unbias2;  /* Adam's 1 / (1 - beta^t) */
    /* For extras. Where this is part of a larger batch: the place of its first row, which random numbers are
     * counted from, and the rows of the other parts, which an epilogue's `rows` includes. */
    ae_word rows_before, other_rows;
} ae_step;

/* Offset and stride count floats. A stride of 0 repeats one row. */
typedef struct {
    ae_word slot, offset, stride;
    ae_word packed; /* the first block of its copy on a GPU (see engine/gpu/packed_operands.h), or 0 */
} ae_place;

typedef struct {
    ae_word source, terms, transpose_a, transpose_b;
    ae_word rows, columns, depth; /* of `sum`, and the length of each of its sums */
    ae_word has_b, batched;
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
} ae_launch_range;

/* The counters that tiles wait on are this many words apart, a cache line each. Counter 0 is the engine's
 * own, and counter 1 + N counts the finished tiles of op N. */
enum { AE_COUNTER_SPACING = 32 };

enum {
    AE_BLOCK_SIDE = 32, /* of the square blocks that a GPU's products read */
    AE_MOST_WAITS = 32  /* of one tile in a GPU's resident launch */
};

#endif
