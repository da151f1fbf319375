/* How far a model's outputs are from their targets: the loss that training minimises, and the error by which
 * rows are reported, given thresholds and scored. cl/common/loss.cl has the arithmetic.
 *
 * A row's error is its squared distance from the target, divided by its share of known cells; or 1 if a
 * classifier gets it wrong. Reserve each struct before its workspace is committed, and add it after. */
#ifndef AE_MODEL_LOSS_H
#define AE_MODEL_LOSS_H

#include "engine/batch_loader.h"
#include "model/layer.h"
#include "spec/schema.h"
#include "spec/snapshot.h"

typedef struct {
    /* Set by the caller. A softmax layer always has the cross-entropy. So has a layer of groups, with the
     * squared error for its numbers, and it gives no values. */
    ae_loss kind;
    bool gives_values;

    ae_matrix values; /* one column: each row's loss, if that was asked for */
    ae_matrix logits; /* private */
} ae_training_loss;

void ae_loss_reserve(ae_training_loss *loss, const ae_layer *last, ae_arena *workspace, size_t rows);

/* Runs the last layer forward from its input, and fills in its delta. */
void ae_loss_add(const ae_training_loss *loss, const ae_layer *last, const ae_signals *signals,
                 ae_matrix targets, ae_ops *ops);

typedef struct {
    bool of_classes;  /* set by the caller; the outputs are then logits */
    bool are_given;   /* likewise; the caller's ops then fill in `values`, and there are no outputs */
    ae_matrix values; /* one column */
    ae_matrix zeros;  /* private */
} ae_row_errors;

void ae_row_errors_reserve(ae_row_errors *errors, ae_arena *workspace, size_t rows);

/* Leaves the errors with the loader. */
void ae_row_errors_add(const ae_row_errors *errors, const ae_batch_loader *loader, ae_matrix outputs,
                       ae_matrix targets, ae_ops *ops);

/* Turns the device's sum for a row of `cells` cells into its error. Returns false if it has no known cell. */
bool ae_row_error_complete(double *value, ae_missing_counts missing, size_t cells);

/* Adds the errors of the block that has run to `tally`. Unless `each` is NULL, row number N's goes to each[N
 * - first]. A row with no known cell, or no class, has the error NaN, and is not added. */
bool ae_row_errors_tally(const ae_row_errors *errors, const ae_batch_loader *loader, ae_tally *tally,
                         float *each, size_t first, ae_error *error);

/* Adds up a tally over the ranks. */
bool ae_tally_share(ae_tally *tally, const ae_communicator *communicator, ae_error *error);

/* Each column's part of a row's error, before that is divided. It is NaN for a gap, and for a column that is
 * no input. */
typedef struct {
    ae_matrix groups; /* private */
    ae_matrix parts;  /* [batch, the schema's columns for each row of a window] */
} ae_column_errors;

void ae_column_errors_reserve(ae_column_errors *errors, const ae_schema *schema, ae_arena *workspace,
                              size_t rows);
bool ae_column_errors_add(const ae_column_errors *errors, const ae_schema *schema, ae_queue *queue,
                          ae_matrix outputs, ae_matrix targets, ae_ops *ops, ae_error *error);

/* Gives [rows, the schema's columns], each added up over its window. `parts` must have room for all that are
 * added. */
bool ae_column_errors_read(const ae_column_errors *errors, const ae_schema *schema, ae_queue *queue,
                           size_t rows, float *parts, ae_error *error);

#endif
