#include "ops/validate.h"
#include "base/memory.h"
#include "ops/sparse.h"

#include <stdarg.h>
#include <stdio.h>

bool ae_op_refuse(const ae_op *op, ae_error *error, const char *reason, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, reason);
    vsnprintf(text, sizeof text, reason, arguments);
    va_end(arguments);
    return ae_fail(error, AE_DEVICE, "the operation '%s' cannot be planned: %s", op->name, text);
}

static bool is_as_needed(ae_matrix matrix, ae_presence need) {
    return need == AE_OPTIONAL || ae_is_matrix(matrix) == (need == AE_REQUIRED);
}

static bool has_shape(ae_matrix matrix, size_t rows, size_t columns, bool transposed) {
    return matrix.rows == (transposed ? columns : rows) && matrix.columns == (transposed ? rows : columns);
}

/* True for no matrix, and for one row that serves all. */
static bool covers(ae_matrix matrix, size_t rows, size_t columns) {
    return !ae_is_matrix(matrix) || ((matrix.rows == rows || matrix.rows == 1) && matrix.columns == columns);
}

static bool term_fits(const ae_source *source, size_t term, ae_extent sum) {
    const ae_matrix a = source->a[term], b = source->b[term];
    const bool has_values = has_shape(source->b[1], a.rows, a.columns, false);
    switch (source->kind) {
    case AE_FROM_PRODUCT:
        return has_shape(a, sum.rows, sum.depth, source->transpose_a) &&
               has_shape(b, sum.depth, sum.columns, source->transpose_b) && a.stride == source->a[0].stride &&
               b.stride == source->b[0].stride;
    case AE_FROM_MATRIX:
        return covers(a, sum.rows, sum.columns);
    case AE_FROM_PICTURES:
        return covers(a, sum.rows, sum.columns) && covers(b, sum.rows, AE_PICTURE_DRAWS);
    case AE_FROM_ROWS:
        return a.columns == sum.columns;
    case AE_FROM_BYTE_ROWS:
        return a.columns * sizeof(float) >= sum.columns;
    case AE_FROM_COLUMN_SUM:
        return sum.rows == 1 && has_shape(a, sum.depth, sum.columns, false);
    case AE_FROM_ROW_ERROR:
    case AE_FROM_ROW_SUM:
        return sum.columns == 1 && covers(a, sum.rows, sum.depth) && covers(b, sum.rows, sum.depth);
    case AE_FROM_GROUP_ERRORS:
        return covers(a, sum.rows, a.columns) && covers(b, sum.rows, a.columns) &&
               has_shape(source->b[1], AE_GROUP_FIELDS, sum.columns, false);
    case AE_FROM_FIRST_COLUMN:
        return covers(a, sum.rows, a.columns);
    case AE_FROM_COLUMNS:
        return covers(a, sum.rows, a.columns) && has_shape(b, 1, sum.columns, false);
    case AE_FROM_GROUP_TOTALS:
        return covers(a, sum.rows, a.columns) && has_shape(b, AE_GROUP_FIELDS, sum.columns, false);
    case AE_FROM_GROUP_CHOICES:
        return a.rows == sum.rows && has_shape(b, AE_GROUP_FIELDS, sum.columns, false) &&
               has_shape(source->b[1], sum.rows, sum.columns, false);
    case AE_FROM_SPARSE_ROWS:
    case AE_FROM_COUNT_LOSS:
        return has_values;
    case AE_FROM_ENTRIES:
        return has_values && a.rows == sum.rows;
    case AE_FROM_SPARSE_PRODUCT:
        return has_values && a.rows == (source->transpose_a ? b.rows : sum.rows) && b.columns == sum.columns;
    case AE_FROM_SPARSE_SUMS:
        return (has_values || !ae_is_matrix(source->b[1])) && sum.rows == 1 && a.rows == sum.columns;
    case AE_FROM_SAMPLED_PRODUCT:
        return has_shape(a, sum.rows, sum.columns, false) &&
               has_shape(source->b[1], sum.rows, b.columns, false);
    case AE_FROM_CHUNK_MAXIMA:
        return a.rows == sum.rows && sum.columns == ae_divide_up(a.columns, source->parameters.sparse.chunk);
    case AE_FROM_LARGEST:
        return has_shape(b, a.rows, ae_divide_up(a.columns, source->parameters.sparse.chunk), false);
    case AE_FROM_TRANSPOSITION:
        return has_values && b.columns == ae_mark_words(a.rows);
    default:
        return true;
    }
}

static bool check_source(const ae_op *op, ae_extent sum, ae_error *error) {
    const ae_source *source = &op->source;
    const ae_source_traits *traits = &AE_SOURCES[source->kind];
    if (!is_as_needed(source->a[0], traits->a) || !is_as_needed(source->b[0], traits->b))
        return ae_op_refuse(op, error, "an operand of %s is missing or left over", traits->name);
    if (source->transpose_a && source->transpose_b)
        return ae_op_refuse(op, error, "a product cannot transpose both operands");
    if (sum.terms > 1 && (!traits->second_term || (source->kind == AE_FROM_PRODUCT && !source->transpose_a)))
        return ae_op_refuse(op, error, "only column sums, and products that transpose a, have a second term");
    if (traits->no_epilogue && op->epilogue.kind != AE_STORE)
        return ae_op_refuse(op, error, "%s can have no epilogue", traits->name);
    for (size_t term = 0; term < sum.terms; term++)
        if (!term_fits(source, term, sum))
            return ae_op_refuse(op, error, "the operands of %s do not give %zu x %zu sums", traits->name,
                                sum.rows, sum.columns);
    return true;
}

static bool check_ports(const ae_op *op, const ae_matrix *ports, ae_port_count allowed, const char *side,
                        ae_error *error) {
    for (unsigned port = 0; port < AE_PORTS; port++) {
        const bool follows_gap = port > 0 && !ae_is_matrix(ports[port - 1]);
        const ae_presence need = port < allowed.least                  ? AE_REQUIRED
                                 : port < allowed.most && !follows_gap ? AE_OPTIONAL
                                                                       : AE_ABSENT;
        if (!is_as_needed(ports[port], need))
            return ae_op_refuse(op, error, "%s %s %s %u", AE_EPILOGUES[op->epilogue.kind].name,
                                need == AE_REQUIRED ? "needs" : "cannot take", side, port);
    }
    return true;
}

static bool check_epilogue(const ae_op *op, ae_error *error) {
    const ae_epilogue_traits *traits = &AE_EPILOGUES[op->epilogue.kind];
    const size_t rows = op->out[0].rows, columns = op->out[0].columns;
    if (!check_ports(op, op->in, traits->inputs, "input", error) ||
        !check_ports(op, op->out, traits->outputs, "output", error))
        return false;
    for (size_t port = 0; port < AE_PORTS; port++) {
        if (!covers(op->in[port], rows, columns) ||
            (ae_is_matrix(op->out[port]) && !has_shape(op->out[port], rows, columns, false)))
            return ae_op_refuse(op, error, "port %zu does not have %zu x %zu elements", port, rows, columns);
        if (traits->updates && !ae_same_matrix(op->in[port], op->out[port]))
            return ae_op_refuse(op, error, "%s works in place, and port %zu does not", traits->name, port);
    }
    return true;
}

static bool count_loss_fits(const ae_op *op) {
    const ae_matrix *out = op->out;
    return ae_same_matrix(op->in[0], *out) && has_shape(out[1], out->rows, 1, false) &&
           (ae_is_matrix(op->in[1])
                ? has_shape(op->in[1], 1, out->columns, false) &&
                      has_shape(out[2], ae_divide_up(out->rows, AE_ROWS_TOGETHER), out->columns, false)
                : !ae_is_matrix(out[2]));
}

static bool check_scattering(const ae_op *op, ae_error *error) {
    const ae_source *source = &op->source;
    const ae_matrix *out = op->out;
    const size_t rows = source->a[0].rows;
    const bool fits =
        source->kind == AE_FROM_MARKS ? out->columns == ae_mark_words(rows)
        : source->kind == AE_FROM_LARGEST
            ? has_shape(*out, rows, source->parameters.sparse.most, false) && ae_is_matrix(out[1])
            : has_shape(*out, source->b[0].rows, rows, false);
    return (source->kind == AE_FROM_COUNT_LOSS
                ? count_loss_fits(op)
                : fits && (!ae_is_matrix(out[1]) || has_shape(out[1], out->rows, out->columns, false))) ||
           ae_op_refuse(op, error, "the outputs of %s have the wrong shape", AE_SOURCES[source->kind].name);
}

static bool are_aligned(const ae_matrix *matrices, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (matrices[i].offset % AE_ROW_ALIGN || matrices[i].stride % AE_ROW_ALIGN ||
            matrices[i].offset > UINT32_MAX)
            return false;
    return true;
}

bool ae_op_validate(const ae_op *op, ae_error *error) {
    if (!are_aligned(op->source.a, 2) || !are_aligned(op->source.b, 2) || !are_aligned(op->in, AE_PORTS) ||
        !are_aligned(op->out, AE_PORTS))
        return ae_op_refuse(op, error, "rows must start at 32-bit offsets that are multiples of %d floats",
                            AE_ROW_ALIGN);
    return (AE_SOURCES[op->source.kind].scatters ? check_scattering : check_epilogue)(op, error) &&
           check_source(op, ae_op_extent(op), error);
}
