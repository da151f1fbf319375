#include "formats/matrix_market.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"

#define BANNER "%%MatrixMarket"

bool ae_is_matrix_market(const char *start) {
    start += strncmp(start, AE_BOM, strlen(AE_BOM)) == 0 ? strlen(AE_BOM) : 0;
    return strncasecmp(start, BANNER, strlen(BANNER)) == 0;
}

static bool is_among(const char *word, const char *const *choices) {
    while (*choices && strcasecmp(word, *choices) != 0)
        choices++;
    return *choices != NULL;
}

#define IS(word, ...) is_among(word, (const char *const[]){__VA_ARGS__, NULL})

static bool read_banner(ae_matrix_market *reader, const char *line, ae_error *error) {
    char object[32], format[32], field[32], symmetry[32];
    if (!line || sscanf(line, "%*s %31s %31s %31s %31s", object, format, field, symmetry) != 4 ||
        !IS(object, "matrix") || !IS(format, "coordinate", "array") ||
        !IS(field, "integer", "unsigned-integer", "real", "double", "pattern", "complex") ||
        !IS(symmetry, "general", "symmetric", "skew-symmetric", "hermitian") ||
        (IS(format, "array") && IS(field, "pattern")))
        return ae_lines_refuse(&reader->lines, error, "the banner is not like '%s'",
                               BANNER " matrix coordinate real general");
    reader->dense = IS(format, "array");
    reader->pattern = IS(field, "pattern");
    reader->mirror = IS(symmetry, "general") ? 0 : IS(symmetry, "skew-symmetric") ? -1 : 1;
    return !IS(field, "complex") ||
           ae_lines_refuse(&reader->lines, error, "the matrix holds complex numbers, and not real ones");
}

/* Passes over comments and empty lines. */
static bool next_line(ae_matrix_market *reader, const char **text, ae_error *error) {
    char *line;
    do {
        if (!ae_lines_next(&reader->lines, &line, error))
            return false;
        *text = line ? ae_skip_blanks(line) : NULL;
    } while (*text && (!**text || **text == '%'));
    return true;
}

/* Gives the start of the next field. Like `text`, that is NULL once a field was malformed. */
static const char *end_field(const char *text) {
    return text && (!*text || ae_is_blank(*text)) ? ae_skip_blanks(text) : NULL;
}

static const char *take_whole(const char *text, size_t *value) {
    return text ? end_field(ae_scan_whole(text, value)) : NULL;
}

static size_t count_dense_values(const ae_matrix_market *reader) {
    const size_t rows = reader->size.rows, all = ae_times(rows, reader->size.columns);
    return !reader->mirror ? all : (all - rows) / 2 + (reader->mirror > 0 ? rows : 0);
}

static bool read_size(ae_matrix_market *reader, const char *line, ae_error *error) {
    ae_matrix_size *size = &reader->size;
    const char *rest = take_whole(take_whole(line, &size->rows), &size->columns);
    rest = reader->dense ? rest : take_whole(rest, &reader->listed);
    if (!rest || *rest)
        return ae_lines_refuse(&reader->lines, error, "the numbers of rows%s should stand here",
                               reader->dense ? " and columns" : ", columns and entries");
    if (reader->mirror && size->rows != size->columns)
        return ae_lines_refuse(&reader->lines, error, "a matrix of %zu by %zu cannot be symmetric",
                               size->rows, size->columns);
    reader->listed = reader->dense ? count_dense_values(reader) : reader->listed;
    size->entries = ae_times(reader->listed, reader->mirror ? 2 : 1);
    const size_t shortest_line = reader->dense ? strlen("1\n") : strlen("1 1\n");
    return ae_times(reader->listed, shortest_line) <= reader->lines.file->input.most_bytes ||
           ae_lines_refuse(
               &reader->lines, error,
               "the file is too short for the %zu entries that this line promises. " AE_COPY_AGAIN,
               reader->listed);
}

bool ae_matrix_market_open(ae_matrix_market *reader, ae_text_file *file, ae_error *error) {
    *reader = (ae_matrix_market){.lines = {.file = file}};
    file->last_pass = true;
    char *banner;
    const char *sizes;
    return ae_lines_next(&reader->lines, &banner, error) && read_banner(reader, banner, error) &&
           next_line(reader, &sizes, error) && read_size(reader, sizes, error);
}

/* Its place counts from 1. */
typedef struct {
    size_t row, column;
    double value;
} entry;

/* A symmetric array has its lower triangle, and a skew-symmetric one lacks the diagonal too. */
static void advance(const ae_matrix_market *reader, entry *place) {
    if (place->column && place->row++ < reader->size.rows)
        return;
    place->column++;
    place->row = reader->mirror ? place->column + (reader->mirror < 0) : 1;
}

static bool read_entry(const ae_matrix_market *reader, const char *line, entry *next, ae_error *error) {
    const char *rest = line;
    if (reader->dense)
        advance(reader, next);
    else
        rest = take_whole(take_whole(line, &next->row), &next->column);
    rest = rest && !reader->pattern ? end_field(ae_scan_real(rest, &next->value)) : rest;
    if (!rest || *rest)
        return ae_lines_refuse(&reader->lines, error, "the line should hold %s",
                               reader->dense     ? "one number"
                               : reader->pattern ? "a row and a column"
                                                 : "a row, a column and a value");
    if (!next->row || next->row > reader->size.rows || !next->column || next->column > reader->size.columns)
        return ae_lines_refuse(&reader->lines, error,
                               "row %zu, column %zu is outside the matrix of %zu by %zu, which counts from 1",
                               next->row, next->column, reader->size.rows, reader->size.columns);
    return reader->dense || ae_is_sparse_value(next->value) ||
           ae_lines_refuse(&reader->lines, error, "the value %s", ae_sparse_value_problem(next->value));
}

bool ae_matrix_market_read(ae_matrix_market *reader, ae_entry_sink sink, ae_error *error) {
    entry next = {.value = 1};
    const char *line;
    for (size_t count = 0; next_line(reader, &line, error); count++) {
        if (!line)
            return count == reader->listed ||
                   ae_lines_refuse(&reader->lines, error,
                                   "the file ends after %zu of the %zu entries that its header "
                                   "promises. " AE_COPY_AGAIN,
                                   count, reader->listed);
        if (count == reader->listed)
            return ae_lines_refuse(&reader->lines, error,
                                   "the file has more than the %zu entries that its header promises", count);
        if (!read_entry(reader, line, &next, error) ||
            !sink.add(sink.user, next.row - 1, next.column - 1, next.value, error) ||
            (reader->mirror && next.row != next.column &&
             !sink.add(sink.user, next.column - 1, next.row - 1, reader->mirror * next.value, error)))
            return false;
    }
    return false;
}

void ae_matrix_market_close(ae_matrix_market *reader) {
    ae_lines_close(&reader->lines);
}
