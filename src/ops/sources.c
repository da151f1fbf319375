#include "ops/sources.h"

static ae_source of_pair(ae_source_kind kind, ae_matrix a, ae_matrix b) {
    return (ae_source){.kind = kind, .a = {a}, .b = {b}};
}

ae_source ae_elements(ae_matrix matrix) {
    return of_pair(AE_FROM_MATRIX, matrix, AE_NO_MATRIX);
}

ae_source ae_first_column(ae_matrix matrix) {
    return of_pair(AE_FROM_FIRST_COLUMN, matrix, AE_NO_MATRIX);
}

ae_source ae_product(ae_matrix a, ae_matrix b) {
    return of_pair(AE_FROM_PRODUCT, a, b);
}

ae_source ae_product_transposing_a(ae_matrix a, ae_matrix b) {
    return (ae_source){.kind = AE_FROM_PRODUCT, .a = {a}, .b = {b}, .transpose_a = true};
}

ae_source ae_product_transposing_b(ae_matrix a, ae_matrix b) {
    return (ae_source){.kind = AE_FROM_PRODUCT, .a = {a}, .b = {b}, .transpose_b = true};
}

ae_source ae_column_sums(ae_matrix matrix) {
    return of_pair(AE_FROM_COLUMN_SUM, matrix, AE_NO_MATRIX);
}

ae_source ae_difference(ae_source added, ae_source subtracted) {
    added.a[1] = subtracted.a[0];
    added.b[1] = subtracted.b[0];
    return added;
}

static ae_source row_sums(ae_reduction reduction, ae_matrix a, ae_matrix b) {
    return (ae_source){
        .kind = AE_FROM_ROW_SUM, .a = {a}, .b = {b}, .parameters.row_sum.reduction = reduction};
}

ae_source ae_row_dots(ae_matrix a, ae_matrix b) {
    return row_sums(AE_DOT, a, b);
}

ae_source ae_row_losses(ae_loss loss, ae_matrix outputs, ae_matrix targets) {
    ae_source source = row_sums(AE_LOSS, outputs, targets);
    source.parameters.row_sum.loss = loss;
    return source;
}

ae_source ae_row_mass_gains(ae_activation activation, ae_matrix net_inputs) {
    ae_source source = row_sums(AE_MASS_GAIN, net_inputs, AE_NO_MATRIX);
    source.parameters.row_sum.activation = activation;
    return source;
}

ae_source ae_row_log_sum_exps(ae_matrix logits) {
    return row_sums(AE_LOG_SUM_EXP, logits, AE_NO_MATRIX);
}

ae_source ae_row_softmax_losses(ae_matrix logits, ae_matrix targets) {
    return row_sums(AE_SOFTMAX_LOSS, logits, targets);
}

ae_source ae_row_mistakes(ae_matrix logits, ae_matrix targets) {
    return row_sums(AE_MISCLASSIFIED, logits, targets);
}

ae_source ae_group_errors(ae_matrix outputs, ae_matrix targets, ae_matrix groups) {
    return (ae_source){.kind = AE_FROM_GROUP_ERRORS, .a = {outputs}, .b = {targets, groups}};
}

ae_source ae_group_totals(ae_matrix logits, ae_matrix groups) {
    return of_pair(AE_FROM_GROUP_TOTALS, logits, groups);
}

ae_source ae_group_choices(ae_matrix chances, ae_matrix groups, ae_matrix draws) {
    return (ae_source){.kind = AE_FROM_GROUP_CHOICES, .a = {chances}, .b = {groups, draws}};
}

ae_source ae_gathered_columns(ae_matrix matrix, ae_matrix numbers) {
    return of_pair(AE_FROM_COLUMNS, matrix, numbers);
}

ae_source ae_gathered_rows(ae_matrix rows, ae_matrix order) {
    return of_pair(AE_FROM_ROWS, rows, order);
}

ae_source ae_gathered_bytes(ae_matrix rows, ae_matrix order) {
    return of_pair(AE_FROM_BYTE_ROWS, rows, order);
}

ae_source ae_one_hot(ae_matrix classes) {
    return of_pair(AE_FROM_CLASSES, classes, AE_NO_MATRIX);
}

ae_source ae_augmented(ae_matrix pictures, ae_matrix draws, ae_picture_changes changes) {
    return (ae_source){
        .kind = AE_FROM_PICTURES, .a = {pictures}, .b = {draws}, .parameters.pictures = changes};
}
