/* The matrices of a case in one buffer, and what each is filled with. */
#ifndef AE_CHECK_LAYOUT_H
#define AE_CHECK_LAYOUT_H

#include "check/cases.h"
#include "ops/op.h"

enum { MOST_MATRICES = 5 + 2 * AE_PORTS };

typedef enum {
    SIGNED,
    SPARSE,
    GAPPY,
    POSITIVE,
    NEAR_ONE,
    COARSE, /* with many ties, and sums that are exact */
    COUNTS,
    WHOLE, /* counts that are not 0 */
    KINDS, /* of units, or their groups' choices */
    ONE_HOT,
    GROUP_TARGETS,
    GROUPS,
    BYTES,
    ROW_NUMBERS,
    COLUMN_NUMBERS,
    ENTRY_COLUMNS,
    NOT_A_NUMBER
} filling;

typedef struct {
    ae_op op;
    ae_matrix bias; /* with AE_CASE_IN_STEP */
    ae_step step;
    ae_arena arena;
    size_t count, stored_rows;
    size_t listed_columns; /* of a sparse matrix */
    bool has_leftovers;    /* after the end of its lists */
    ae_matrix *matrices[MOST_MATRICES], guards[MOST_MATRICES];
    filling fillings[MOST_MATRICES];
} layout;

static inline void place(layout *test, ae_matrix *matrix, size_t rows, size_t columns, filling content) {
    ae_arena_add(&test->arena, matrix, rows, columns);
    ae_arena_add(&test->arena, &test->guards[test->count], 1, AE_ROW_ALIGN);
    test->matrices[test->count] = matrix;
    test->fillings[test->count++] = content;
}

/* Places the operands of a sparse source, and returns the size of its sums. One that scatters gets its
 * outputs too. */
ae_case_size ae_place_sparse(layout *test, const ae_case *spec, ae_case_size size);

/* Fills one row of ENTRY_COLUMNS. */
void ae_fill_entry_columns(const layout *test, uint64_t seed, uint32_t row, size_t length, float *columns);

/* Adds the ops that must come before one that scatters. */
void ae_prepare_scattering(const layout *test, ae_ops *ops);

#endif
