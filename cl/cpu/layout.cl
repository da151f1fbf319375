/* The layout of packed operands on a CPU. Both C and OpenCL C compile this file.
 *
 * A *word* is 32 bits of a sum's terms: one value in fp32, and two in bf16, with the first in the low half.
 * A *lane* is a row of a or a column of b. A packed copy has a *panel* for each AE_SQUARE lanes, which runs
 * along the sum in *squares* of AE_SQUARE words. A square is AE_SQUARE cache lines, and is what one of AMX's
 * tile registers holds. Words past the end of the sum are zero. Lanes past the matrix hold anything, and
 * their sums are never stored. */
#ifndef AE_CPU_LAYOUT_CL
#define AE_CPU_LAYOUT_CL

#ifndef __OPENCL_VERSION__
#include "ops/record.h"
#endif

enum {
    AE_SQUARE = 16,
    AE_STRIP = 32, /* tiles start at multiples of this many rows and columns, so none shares a square */
    AE_MOST_COLUMNS = 1024, /* of a tile; half as many if its b does not stay in L2 */
    AE_FEW_ROWS = 8         /* up to this many rows, a plain fp32 product reads its operands in place */
};

/* Which of a matrix's sides are the lanes, and whether each line of a square holds one lane or one word. */
typedef enum {
    AE_ROWS_BY_LANE,    /* a */
    AE_ROWS_BY_WORD,    /* b, transposed */
    AE_COLUMNS_BY_LANE, /* a, transposed, for a micro-kernel that cannot take the next form */
    AE_COLUMNS_BY_WORD, /* b; or a, transposed */
    AE_STRIP_SUMS,      /* for a column sum: no panels, but a row of fp32 sums for each strip of rows */
    AE_PACKED_FORMS
} ae_packed_form;

/* The buffer of packed operands starts with a table of these, into which ae_place.packed is an index. */
typedef struct {
    ae_word first[AE_PACKED_FORMS], pitch[AE_PACKED_FORMS]; /* in cache lines; 0 if nothing reads the form */
    ae_word replace; /* only the copies are ever read, so the matrix itself may be left with anything */
} ae_packed_copies;

#endif
