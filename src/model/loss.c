#include "model/loss.h"

#include <math.h>

#include "base/memory.h"

/* The activation loses the precision that the value of such a loss needs. */
static bool keeps_logits(const ae_training_loss *loss, const ae_layer *last) {
    return loss->gives_values && AE_LOSSES[loss->kind].of_probabilities && last->kind == AE_DENSE_LAYER;
}

void ae_loss_reserve(ae_training_loss *loss, const ae_layer *last, ae_arena *workspace, size_t rows) {
    if (loss->gives_values)
        ae_arena_add(workspace, &loss->values, rows, 1);
    if (keeps_logits(loss, last))
        ae_arena_add(workspace, &loss->logits, rows, ae_layer_width(last));
}

/* These two return the source of each row's loss. */
static ae_source add_softmax_loss(const ae_layer *last, const ae_signals *signals, ae_matrix targets,
                                  ae_ops *ops) {
    ae_ops_add(ops, ae_op_net_input(last, signals->input, signals->activation));
    ae_ops_add_softmax(ops, signals, targets, signals->delta);
    return ae_row_softmax_losses(signals->activation, targets);
}

static ae_source add_elementwise_loss(const ae_training_loss *loss, const ae_layer *last,
                                      const ae_signals *signals, ae_matrix targets, ae_ops *ops) {
    const bool apart = keeps_logits(loss, last);
    if (apart)
        ae_ops_add(ops, ae_op_net_input(last, signals->input, loss->logits));
    const ae_source sums =
        apart ? ae_elements(loss->logits) : ae_methods_of(last)->weighted_sum(last, signals->input);
    ae_ops_add(ops, ae_op_batched(ae_op_loss_gradient("forward", sums, apart ? AE_NO_MATRIX : last->bias,
                                                      last->activation, loss->kind, targets,
                                                      signals->activation, signals->delta)));
    return ae_row_losses(loss->kind, apart ? loss->logits : signals->activation, targets);
}

void ae_loss_add(const ae_training_loss *loss, const ae_layer *last, const ae_signals *signals,
                 ae_matrix targets, ae_ops *ops) {
    if (last->kind == AE_GROUP_LAYER) {
        ae_ops_add(ops, ae_op_net_input(last, signals->input, signals->groups.net_inputs));
        ae_groups_add_means(last->groups, &signals->groups, targets, signals->activation, signals->delta,
                            true, ops);
        return;
    }
    const ae_source values = last->kind == AE_SOFTMAX_LAYER
                                 ? add_softmax_loss(last, signals, targets, ops)
                                 : add_elementwise_loss(loss, last, signals, targets, ops);
    if (loss->gives_values)
        ae_ops_add(ops, ae_op_batched(ae_op_store("row sums", values, loss->values)));
}

void ae_row_errors_reserve(ae_row_errors *errors, ae_arena *workspace, size_t rows) {
    if (errors->of_classes || errors->are_given) {
        ae_arena_add(workspace, &errors->values, rows, 1);
        ae_arena_add(workspace, &errors->zeros, rows, 1);
    }
}

void ae_row_errors_add(const ae_row_errors *errors, const ae_batch_loader *loader, ae_matrix outputs,
                       ae_matrix targets, ae_ops *ops) {
    if (errors->of_classes)
        ae_ops_add(ops, ae_op_store("row sums", ae_row_mistakes(outputs, targets), errors->values));
    ae_ops_add(ops, ae_is_matrix(errors->values)
                        ? ae_op_row_error(errors->values, errors->zeros, loader->errors)
                        : ae_op_row_error(outputs, targets, loader->errors));
}

bool ae_row_error_complete(double *value, ae_missing_counts missing, size_t cells) {
    /* An unseen category is a feature that the network lacks: it is 1, and comes back as 0. */
    *value += missing.unseen;
    if (missing.gaps && missing.gaps < cells)
        *value = *value * (double)cells / (double)(cells - missing.gaps);
    return !missing.gaps || missing.gaps < cells;
}

/* Takes the device's sum for a row. Returns false if the row has no error. */
static bool complete_error(const ae_row_errors *errors, const ae_rows *rows, uint32_t row, double *value) {
    if (errors->of_classes)
        return rows->source.classes[row] != AE_NO_CLASS;
    if (errors->are_given)
        *value = sqrt(*value); /* the way to the loader has squared it */
    return ae_row_error_complete(
        value, rows->source.missing ? rows->source.missing[row] : (ae_missing_counts){0}, rows->source.cells);
}

bool ae_row_errors_tally(const ae_row_errors *errors, const ae_batch_loader *loader, ae_tally *tally,
                         float *each, size_t first, ae_error *error) {
    const float *sums = ae_loader_read_errors(loader, error);
    if (!sums)
        return false;
    ae_tally total = *tally;
    for (const ae_step *step = loader->steps; step < loader->steps + loader->step_count; step++)
        for (size_t i = step->first_row; i < step->first_row + step->rows; i++) {
            const uint32_t row = ae_loader_row_number(loader, i);
            double value = sums[i];
            const bool counts = complete_error(errors, loader->rows, row, &value);
            if (each)
                each[row - first] = counts ? (float)value : NAN;
            total.sum += counts ? value : 0;
            total.rows += counts;
        }
    *tally = total;
    return true;
}

bool ae_tally_share(ae_tally *tally, const ae_communicator *communicator, ae_error *error) {
    double both[] = {tally->sum, (double)tally->rows};
    const bool ok = ae_communicator_add(communicator, both, AE_COUNT(both), AE_F64, error);
    *tally = (ae_tally){both[0], (size_t)both[1]};
    return ok;
}

void ae_column_errors_reserve(ae_column_errors *errors, const ae_schema *schema, ae_arena *workspace,
                              size_t rows) {
    ae_arena_add(workspace, &errors->groups, AE_GROUP_FIELDS, ae_window(schema) * schema->count);
    ae_arena_add(workspace, &errors->parts, rows, ae_window(schema) * schema->count);
}

bool ae_column_errors_add(const ae_column_errors *errors, const ae_schema *schema, ae_queue *queue,
                          ae_matrix outputs, ae_matrix targets, ae_ops *ops, ae_error *error) {
    const size_t count = errors->groups.columns;
    uint32_t *table = ae_alloc(AE_GROUP_FIELDS * count, sizeof *table, error);
    for (size_t i = 0; table && i < count; i++) {
        const ae_column *column = &schema->columns[i % schema->count];
        table[AE_GROUP_FIRST * count + i] =
            (uint32_t)(i / schema->count * schema->features + column->first_feature);
        table[AE_GROUP_WIDTH * count + i] = (uint32_t)ae_column_features(column);
        table[AE_GROUP_IS_ONE_HOT * count + i] = column->role == AE_CATEGORY;
    }
    const bool ok = table && ae_matrix_write(queue, errors->groups, table, error);
    free(table);
    ae_ops_add(
        ops, ae_op_store("column errors", ae_group_errors(outputs, targets, errors->groups), errors->parts));
    return ok;
}

bool ae_column_errors_read(const ae_column_errors *errors, const ae_schema *schema, ae_queue *queue,
                           size_t rows, float *parts, ae_error *error) {
    if (!ae_matrix_read(queue, ae_matrix_rows(errors->parts, 0, rows), parts, error))
        return false;
    for (size_t i = 0; ae_window(schema) > 1 && i < rows * schema->count; i++) {
        const float *first = parts + i / schema->count * errors->parts.columns + i % schema->count;
        float sum = NAN;
        for (const float *part = first; part < first + errors->parts.columns; part += schema->count)
            sum = isnan(sum) ? *part : isnan(*part) ? sum : sum + *part;
        parts[i] = sum;
    }
    return true;
}
