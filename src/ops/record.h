/* What the host tells a kernel about an operation and a step. Both C and OpenCL C compile this file, so
 * every field has 32 bits.
 *
 * An operation is a source, which gives a matrix `sum`, and an epilogue, which maps each element of `sum`
 * and of up to three inputs to up to three outputs. The order of the enums means nothing: ops/traits.c says
 * what each member needs. */
#ifndef AE_OPS_RECORD_H
#define AE_OPS_RECORD_H

#ifdef __OPENCL_VERSION__
typedef uint ae_word;
#else
#include <stdint.h>

#include "spec/losses.h"
#include "spec/units.h"
typedef uint32_t ae_word;
#endif

enum {
    AE_SLOTS = 16,    /* buffers that one plan can use */
    AE_PORTS = 3,     /* inputs, and outputs, of an epilogue */
    AE_ROW_ALIGN = 16 /* rows are padded with zeros to this many floats */
};

/* Column sums, and products that transpose a, may subtract a second term, from a[1] and b[1].
 *
 * A sparse matrix is two dense ones, which list each row's entries: a has their columns, counted from 1 and
 * as floats, and b[1] has their values. A column of 0 ends the list, whatever follows it. */
typedef enum {
    AE_FROM_NOTHING,
    AE_FROM_MATRIX,        /* a */
    AE_FROM_ROWS,          /* the step's rows of a, through the row numbers in b if there are any */
    AE_FROM_BYTE_ROWS,     /* the same, where a holds bytes */
    AE_FROM_PRODUCT,       /* a times b */
    AE_FROM_COLUMN_SUM,    /* one row: the sum of a's rows */
    AE_FROM_ROW_ERROR,     /* no epilogue: out[0] gets each row's squared distance between a and b,
                            * leaving out where b is NaN */
    AE_FROM_GROUP_ERRORS,  /* that distance for each group of columns, which b[1] lists; see ae_group_field */
    AE_FROM_FIRST_COLUMN,  /* a's, in every column */
    AE_FROM_ROW_SUM,       /* one column: what an ae_reduction makes of each row of a and b */
    AE_FROM_CLASSES,       /* 1 in the column that the step's entry of a names; NaN for AE_NO_CLASS */
    AE_FROM_PICTURES,      /* a's rows, shifted and flipped by the draws in b's rows; see ae_picture_draw */
    AE_FROM_COLUMNS,       /* the columns of a that the one row of b names */
    AE_FROM_GROUP_TOTALS,  /* the log-sum-exp of each group of a's columns, which b lists; 0 for no width */
    AE_FROM_GROUP_CHOICES, /* for each such group, the column, from 1, at which a's running sum passes b[1] */
    AE_FROM_SPARSE_ROWS,   /* as AE_FROM_ROWS, of a sparse matrix whose columns ascend and end in zeros */
    AE_FROM_ENTRIES,       /* a sparse matrix itself */
    AE_FROM_SPARSE_PRODUCT, /* a sparse matrix times b; transposed, it must be as AE_FROM_SPARSE_ROWS needs */
    AE_FROM_SPARSE_SUMS,    /* one row: the sum of each row of a sparse matrix, or without b[1] its entries */
    AE_FROM_SAMPLED_PRODUCT, /* b[1] times the transpose of b, at the entries that a lists */
    AE_FROM_CHUNK_MAXIMA,    /* the largest value in each chunk of a's columns, or 0 if that is larger */
    /* These three have no epilogue. The first writes the sparse matrix of each row's largest values above 0,
     * the largest first, and spoils a and its chunks' maxima in b. The second sets a bit in a row of out[0]
     * for each row of a that lists that column. From those bits, in b, the third writes the transpose of a
     * sparse matrix, but for its empty rows. Values go to out[0], and columns to out[1] if there is one. */
    AE_FROM_LARGEST,
    AE_FROM_MARKS,
    AE_FROM_TRANSPOSITION,
    /* No epilogue. The logits in in[0], which is out[0], become the gradients of a loss of counts, which are
     * gathered as by AE_FROM_SPARSE_ROWS. The one column of out[1] gets the root of each row's divergence.
     * With log sizes in in[1] the loss is the negative binomial, and each row of out[2] gets their gradients
     * for AE_ROWS_TOGETHER rows; see AE_COUNTS. */
    AE_FROM_COUNT_LOSS,
    AE_FROM_RANKS, /* no epilogue, and no kernel: out[0] becomes its sum over all ranks */
    AE_SOURCE_COUNT
} ae_source_kind;

enum { AE_ROWS_TOGETHER = 5 };

/* The chunks of a wide matrix. A warp of a GPU has one vector of them in each lane. */
enum { AE_LONG_CHUNK = 128 };

#define AE_NO_CLASS 0xFFFFFFFFU

/* Where b is NaN, it adds nothing. */
typedef enum {
    AE_DOT,          /* of a and b */
    AE_LOSS,         /* of a, with b as the target. For a loss of probabilities, a holds their net inputs */
    AE_MASS_GAIN,    /* g(rate * a) - g(momentum * a), where g is the integral of the activation */
    AE_LOG_SUM_EXP,  /* of a */
    AE_SOFTMAX_LOSS, /* the cross-entropy of the softmax of a, with b as the target */
    AE_MISCLASSIFIED /* 1 - b, at the first of a's largest */
} ae_reduction;

/* The rows of a table of column groups, which has a column of whole numbers for each group. A group's error
 * is NaN if its target is, or if it is a number with no width. It is 1 more if it is one-hot and its target
 * is all zeros. */
typedef enum { AE_GROUP_FIRST, AE_GROUP_WIDTH, AE_GROUP_IS_ONE_HOT, AE_GROUP_FIELDS } ae_group_field;

/* The columns of the uniform draws that decide how a picture is augmented. */
typedef enum {
    AE_FLIP_ACROSS,
    AE_FLIP_DOWN,
    AE_SHIFT_ACROSS,
    AE_SHIFT_DOWN,
    AE_SHIFTS,
    AE_PICTURE_DRAWS
} ae_picture_draw;

/* A `share` of the pictures moves by up to `shift` pixels each way, and zeros come in at the edges. Then each
 * flip that has its bit in `flips` is made on half of them. */
typedef struct {
    ae_word shift;
    float share;
    ae_word flips, height, width;
} ae_picture_changes;

typedef union {
    ae_picture_changes pictures;
    struct {
        ae_word reduction, loss, activation;
    } row_sum;
    struct {
        ae_word length; /* of a's rows, or of those that a sampled product multiplies */
        ae_word usual;  /* about how many of their words count, for estimates of the work */
        ae_word chunk;  /* a multiple of AE_ROW_ALIGN */
        ae_word most;   /* of the largest values */
        ae_word rows;   /* of a count loss, or of a transposed a */
        ae_word width;  /* of a count loss */
        ae_word counts; /* whether sums take 1 in place of each value */
    } sparse;
} ae_source_parameters;

/* What a unit of a layer with groups is. One that is in a softmax group has its own column, from 1. */
enum { AE_GAUSSIAN_UNIT = 0, AE_LOGISTIC_UNIT = -1 };

/* A learnt deviation is AE_LEAST_SPREAD + (1 - AE_LEAST_SPREAD) * exp(its parameter). */
#define AE_LEAST_SPREAD 0.015625F

/* f is the activation. The other lower-case names are the epilogue's parameters, or the step's. */
typedef enum {
    AE_STORE,                   /* out0 = sum */
    AE_ACCUMULATE,              /* out0 = in0 + sum */
    AE_SCALE,                   /* out0 = (sum - in0) * in1 */
    AE_FILL,                    /* out0 = sum, or in0 where that is NaN */
    AE_ACTIVATE,                /* out0 = f(sum + in0), and out1 = the unit's state */
    AE_ACTIVATION_GRADIENT,     /* out0 = sum * f'(x), where in0 = f(x) */
    AE_ADD_ACTIVATION_GRADIENT, /* out0 = in1 + that */
    AE_LOSS_GRADIENT, /* out0 = f(sum + in1), and out1 = the loss's gradient at sum, with in0 as the target */
    AE_UNIFORM,       /* out0 = spread * a draw from [0, 1) */
    AE_NORMAL,        /* out0 = spread * a standard normal draw */
    AE_NOISE,         /* out0 = sum + spread * a standard normal draw */
    AE_MASK,          /* out0 = 0 with some chance, and else gain * sum */
    AE_BLEND,         /* out0 = rate * sum + momentum * in0 */
    AE_CLIP,          /* out0 = in0, shrunk if the root of sum is above norm * rows */
    AE_SPARSITY,      /* out1 = cost * rows * KL(target || sum / rows), and out0 = its slope along sum */
    AE_SOFTMAX,       /* out0 = exp(in0 - sum) - in1, or 0 where in1 is NaN */
    AE_TEMPER, /* out0 = the state for the net input t * sum + (1 - t) * in0, where t = beta + per_rate * rate
                */
    AE_ACCEPT, /* out0 = 1 with the chance exp(beta_gap * (sum - in0)), and else 0 */
    AE_SWAP,   /* out0 = in0 and out1 = in1, or the reverse where sum is not 0 */
    AE_HIDE,   /* out0 = in0 and out1 = NaN, or the reverse where sum is below in1 */
    AE_RAMP,   /* out0 = (sum - in0) * in1, cut off at -in2 and in2; or 0 where sum is NaN */
    /* A Gaussian has the mean in1 and the deviation s = softplus(sum + in0) + least. Its negative
     * log-likelihood of in2 has a gradient at sum, and one at the mean: out0 and out1 are s times those and
     * their weights, or 0 where in2 is NaN. A miss of more than `most_miss` deviations counts as that many.
     */
    AE_GAUSSIAN_GRADIENT,
    /* out0 = the mean of a unit of the kind in1, with the net input in0 and its group's log-sum-exp in sum.
     * out1 = the gradient at in0 of the cross-entropy, or of a Gaussian's squared error, with the target in2.
     */
    AE_GROUP_MEANS,
    AE_GROUP_STATES, /* out0 = such a unit's state, from its mean in0, its group's choice in sum, and noise
                        in2 */
    /* A row of `sum` counts has the count in1 in a column whose share should be in0. out0 = the root of the
     * column's part in the Kullback-Leibler divergence of the two rows of shares. For the multinomial, out1 =
     * the loss's gradient at the share's logit. For the negative binomial, it is minus that at the share
     * itself, and out2 = that at in2, which is the log of the inverse dispersion. */
    AE_COUNTS,
    /* With the deviation d of the parameter in0: out0 = sum / d, and out1 = in1 * d. If in2 is
     * AE_GAUSSIAN_UNIT, out2 = min(d, 1)^2 times the gradient at log d of the negative log-likelihood of
     * out0, for a unit Gaussian with the mean in1. */
    AE_DEVIATION,
    AE_NORMALISE, /* out0 = in0 over the root of sum */
    /* For a unit that fired `sum` times: out0 = 0 if it did, and else in0 + rows / patience, up to 1. out1 =
     * in1, plus `boost` where out0 is 1. */
    AE_REVIVE,
    /* Updates descend along sum / rows. They work in place: port 0 is the parameter, and the others are the
     * rule's state. */
    AE_MOMENTUM_UPDATE,
    AE_NESTEROV_UPDATE,
    AE_ADAM_UPDATE,
    AE_EPILOGUE_COUNT
} ae_epilogue_kind;

/* The random number that an epilogue gets for each element. */
typedef enum { AE_NO_DRAW, AE_UNIFORM_DRAW, AE_NORMAL_DRAW } ae_draw;

typedef struct {
    float decay, beta2, epsilon;
} ae_update_parameters;

typedef struct {
    float least, most_miss, deviation_weight, mean_weight;
} ae_gaussian_parameters;

typedef struct {
    float patience, boost;
} ae_revival;

typedef struct {
    ae_word kind;
    ae_word activation, state, loss; /* of the kinds that have them */
    ae_word draw;                    /* which a plan fills in from the traits */
    ae_word key[4];                  /* threefry's */
    union {
        ae_update_parameters update;
        struct {
            float spread;
        } noise;
        struct {
            float chance, gain;
        } mask;
        struct {
            float norm;
        } clip;
        struct {
            float target, cost;
        } sparsity;
        struct {
            float beta, per_rate; /* beta is an inverse temperature */
        } temper;
        struct {
            float beta_gap;
        } accept;
        ae_gaussian_parameters gaussian;
        ae_revival revive;
    } of;
} ae_epilogue;

/* What changes from one step to the next. */
typedef struct {
    ae_word first_row, rows; /* the batch; a short one is padded with rows of zeros */
    ae_word counter[2];      /* threefry's step, low word first */
    float rate, momentum;    /* momentum is also Adam's beta1 */
    float unbias1, unbias2;  /* Adam's 1 / (1 - beta^t) */
    /* Where this is part of a larger batch: the place of its first row, which random numbers are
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
    ae_word keeps_state;  /* the last of those, whose matrices may stay in local memory between steps */
    ae_word finds_maxima; /* on a GPU: a product that also writes the maxima of its chunks to out[1] */
    ae_word inputs, outputs;
    ae_place a[2], b[2], in[AE_PORTS], out[AE_PORTS];
    ae_source_parameters parameters;
    ae_epilogue epilogue;
} ae_record;

/* A tile of step s starts once `op` has finished tiles * (s + same_step) tiles. */
typedef struct {
    ae_word op, tiles, same_step;
} ae_wait;

/* The fused engines cut each op into tiles: rectangles of `sum` that one work group computes. */
typedef struct {
    ae_word op, row, column, rows, columns;
    ae_word first_wait, wait_count;
    ae_word next;       /* on a GPU, the same group's next tile */
    ae_wait writers[2]; /* of a product's a[0] and b[0]: after these waits, it may read them */
} ae_tile;

/* The work of one launch. In a resident one, which runs whole steps, tiles wait for each other. */
typedef struct {
    ae_word first_tile, end_tile, first_step, step_count;
    ae_word resident, spin_limit;
} ae_launch_range;

/* The counters that tiles wait on are this many words apart, a cache line each. Counter 0 is the engine's
 * own, and counter 1 + N counts the finished tiles of op N. */
enum { AE_COUNTER_SPACING = 32 };

#endif
