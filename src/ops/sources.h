/* The sources of ops: each gives a matrix, which one of ops/epilogues.h then finishes. */
#ifndef AE_OPS_SOURCES_H
#define AE_OPS_SOURCES_H

#include "ops/op.h"

ae_source ae_elements(ae_matrix matrix);

/* The matrix's first column, repeated in every column. */
ae_source ae_first_column(ae_matrix matrix);

/* a times b, either of which may be transposed first. */
ae_source ae_product(ae_matrix a, ae_matrix b);
ae_source ae_product_transposing_a(ae_matrix a, ae_matrix b);
ae_source ae_product_transposing_b(ae_matrix a, ae_matrix b);

/* One row: the sum of the matrix's rows. */
ae_source ae_column_sums(ae_matrix matrix);

/* Of two column sums, or of two products that transpose a. */
ae_source ae_difference(ae_source added, ae_source subtracted);

/* These have one column, with a number for each row; see ae_reduction. */
ae_source ae_row_dots(ae_matrix a, ae_matrix b);
ae_source ae_row_losses(ae_loss loss, ae_matrix outputs, ae_matrix targets);
ae_source ae_row_mass_gains(ae_activation activation, ae_matrix net_inputs);
ae_source ae_row_log_sum_exps(ae_matrix logits);
ae_source ae_row_softmax_losses(ae_matrix logits, ae_matrix targets);
ae_source ae_row_mistakes(ae_matrix logits, ae_matrix targets);

/* A column for each group of the table; see ae_group_field. */
ae_source ae_group_errors(ae_matrix outputs, ae_matrix targets, ae_matrix groups);

/* The log-sum-exp of each group of the table. */
ae_source ae_group_totals(ae_matrix logits, ae_matrix groups);

/* For each group of the table, the column, from 1, that a uniform draw picks by those chances. */
ae_source ae_group_choices(ae_matrix chances, ae_matrix groups, ae_matrix draws);

/* The columns whose numbers stand in one row of whole numbers. */
ae_source ae_gathered_columns(ae_matrix matrix, ae_matrix numbers);

/* The step's rows, through the row numbers in `order` unless that is no matrix. The second takes bytes. */
ae_source ae_gathered_rows(ae_matrix rows, ae_matrix order);
ae_source ae_gathered_bytes(ae_matrix rows, ae_matrix order);

/* The step's entries of a row of class numbers, one-hot. */
ae_source ae_one_hot(ae_matrix classes);

ae_source ae_augmented(ae_matrix pictures, ae_matrix draws, ae_picture_changes changes);

#endif
