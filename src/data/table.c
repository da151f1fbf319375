/* The first reading of a table. */
#include "data/table.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/memory.h"
#include "base/string_table.h"

typedef struct {
    const ae_table *table;
    ae_row_visitor *visitor;
    void *user;
    size_t line; /* the last that was visited */
} row_filter;

static ae_visit filter_row(const ae_text_row *row, void *user, ae_error *error) {
    row_filter *filter = user;
    const ae_dialect *dialect = &filter->table->dialect;
    if (row->line < dialect->first_line)
        return AE_VISIT_NEXT;
    while (filter->table->empty_lines_count && ++filter->line < row->line) {
        const ae_visit next =
            filter->visitor(&(ae_text_row){(char *[]){""}, 1, 1, 1, filter->line}, filter->user, error);
        if (next != AE_VISIT_NEXT)
            return next;
    }
    if (row->count >= dialect->columns && row->used <= dialect->columns)
        return filter->visitor(row, filter->user, error);
    ae_error_set(error, AE_BAD_INPUT,
                 "%s:%zu: this line has %zu cells, and the table has %zu columns, separated by %s",
                 filter->table->path, row->line, row->count < dialect->columns ? row->count : row->used,
                 dialect->columns, ae_separator_name(dialect->separator));
    return AE_VISIT_FAILED;
}

bool ae_table_visit(const ae_table *table, ae_row_visitor *visitor, void *user, ae_error *error) {
    return ae_delimited_read(table->path, table->dialect.separator, filter_row,
                             &(row_filter){table, visitor, user, table->dialect.header_line}, error);
}

ae_cell_note ae_note_cell(const ae_text_row *row, size_t column) {
    ae_cell_note note = {row->line, column, ""};
    snprintf(note.text, sizeof note.text, "%s", row->cells[column]);
    return note;
}

typedef struct {
    const ae_table *table;
    ae_table_profile *profile;
    json_t *notes;
    ae_string_table *seen; /* for each column, the texts that it holds */
} scanner;

static bool note_text(scanner *scan, size_t index, const char *text, size_t line, ae_error *error) {
    ae_column_profile *column = &scan->profile->columns[index];
    if (!scan->profile->long_cell_line && strpbrk(text, "\r\n"))
        scan->profile->long_cell_line = line;
    column->dates += ae_cell_is_date(text);
    if (column->distinct > AE_FEW_VALUES)
        return true;
    ae_string_table *seen = &scan->seen[index];
    seen->ignores_case = true;
    const bool ok = ae_string_table_intern(seen, text, strlen(text), error) != AE_NO_STRING;
    column->distinct = seen->count;
    return ok;
}

static bool note_cell(scanner *scan, const ae_text_row *row, size_t index, ae_error *error) {
    ae_table_profile *profile = scan->profile;
    ae_column_profile *column = &profile->columns[index];
    const char *text = row->cells[index];
    if (ae_cell_may_be_gap(text)) {
        column->gaps++;
        return true;
    }
    const bool marked = strpbrk(text, ".,"), point = ae_cell_number(text, AE_DECIMAL_POINT, NULL);
    const bool number[] = {point, marked ? ae_cell_number(text, AE_DECIMAL_COMMA, NULL) : point};
    for (ae_decimal mark = 0; mark < AE_DECIMAL_COUNT; mark++) {
        column->numbers[mark] += number[mark];
        profile->needs[mark] += number[mark] && !number[!mark];
        if (!number[mark] && !column->first_text[mark].line)
            column->first_text[mark] = ae_note_cell(row, index);
    }
    ae_cell_note *ambiguous =
        marked && number[0] && number[1] ? &profile->ambiguous[!strchr(text, '.')] : NULL;
    if (ambiguous && !ambiguous->line)
        *ambiguous = ae_note_cell(row, index);
    column->marked |= marked;
    double value;
    if (column->rises == profile->rows && !marked && ae_cell_number(text, AE_DECIMAL_POINT, &value)) {
        column->rises += !profile->rows || value == column->last_number + 1;
        column->last_number = value;
    }
    return number[0] || number[1] || note_text(scan, index, text, row->line, error);
}

static void note_total(ae_table_profile *profile, const ae_text_row *row) {
    static const char *const WORDS[] = {"total", "totals", "total:", "grand total", "sum"};
    size_t first = 0;
    while (!*row->cells[first])
        first++;
    profile->last_total.line = 0;
    for (size_t i = 0; i < AE_COUNT(WORDS); i++)
        if (strcasecmp(row->cells[first], WORDS[i]) == 0) {
            profile->totals++;
            profile->last_total = ae_note_cell(row, first);
        }
}

static ae_visit scan_row(const ae_text_row *row, void *user, ae_error *error) {
    scanner *scan = user;
    bool ok = scan->profile->rows < AE_MAX_ROWS ||
              ae_fail(error, AE_BAD_INPUT, "%s is past the limit of %d rows", scan->table->path, AE_MAX_ROWS);
    for (size_t i = 0; ok && i < scan->table->dialect.columns; i++)
        ok = note_cell(scan, row, i, error);
    note_total(scan->profile, row);
    scan->profile->rows++;
    return ok ? AE_VISIT_NEXT : AE_VISIT_FAILED;
}

static ae_visit read_names(const ae_text_row *row, void *user, ae_error *error) {
    const scanner *scan = user;
    const ae_dialect *dialect = &scan->table->dialect;
    if (row->line != dialect->header_line)
        return AE_VISIT_NEXT;
    json_t *names = json_array();
    bool ok = json_object_set_new(scan->notes, "names", names) == 0 || ae_out_of_memory(error);
    for (size_t i = 0; ok && i < dialect->columns; i++) {
        const size_t cell = i + (size_t)dialect->header_shift;
        const char *name = cell < row->count ? row->cells[cell] : "";
        /* NumPy writes its header as a comment. */
        name += !i && strncmp(name, "# ", 2) == 0 ? 2 : 0;
        ok = json_array_append_new(names, json_string(name)) == 0 ||
             ae_fail(error, AE_BAD_INPUT,
                     "%s:%zu: the name of column %zu (from 0) is not UTF-8; save the file as that",
                     scan->table->path, row->line, i);
    }
    return ok ? AE_VISIT_ENOUGH : AE_VISIT_FAILED;
}

static bool scan_table(const ae_converted *result, const void *user, ae_error *error) {
    const ae_table *table = user;
    const ae_dialect *dialect = &table->dialect;
    scanner scan = {table, result->buffer.bytes, result->notes,
                    ae_alloc(dialect->columns, sizeof *scan.seen, error)};
    const bool ok = scan.seen &&
                    (!dialect->header_line ||
                     ae_delimited_read(table->path, dialect->separator, read_names, &scan, error)) &&
                    ae_table_visit(table, scan_row, &scan, error);
    for (size_t i = 0; scan.seen && i < dialect->columns; i++)
        ae_string_table_clear(&scan.seen[i]);
    free(scan.seen);
    return ok;
}

/* Only among semicolons is a point likely to group thousands. */
static bool choose_decimal(ae_table *table, ae_error *error) {
    const ae_table_profile *profile = table->profile;
    const ae_cell_note *point = &profile->ambiguous[AE_DECIMAL_POINT],
                       *comma = &profile->ambiguous[AE_DECIMAL_COMMA];
    const size_t points = profile->needs[AE_DECIMAL_POINT], commas = profile->needs[AE_DECIMAL_COMMA];
    table->decimal = commas > points ? AE_DECIMAL_COMMA : AE_DECIMAL_POINT;
    const bool point_in_doubt =
        point->line && (table->dialect.separator == ';' ? points == commas : commas > points);
    return !(point_in_doubt || (comma->line && points == commas)) ||
           ae_table_refuse_cell(table, point_in_doubt ? *point : *comma,
                                "is ambiguous: its mark may be a decimal one, or group thousands; set "
                                "data.decimal to point or comma",
                                error);
}

bool ae_table_open(ae_table *table, const char *path, ae_read_options options, ae_error *error) {
    *table = (ae_table){.path = path, .decimal = options.decimal};
    const ae_dialect *dialect = &table->dialect;
    struct stat status = {0};
    stat(path, &status);
    if (!ae_dialect_find(path, options.separator, options.header, &table->dialect, error))
        return false;
    const size_t recipe[] = {(size_t)dialect->separator, dialect->header_line, dialect->first_line};
    const ae_conversion job = {path,
                               "profile",
                               (uint32_t)crc32_z(0, (const Bytef *)recipe, sizeof recipe),
                               sizeof(ae_table_profile) + dialect->columns * sizeof(ae_column_profile),
                               ae_host_buffer_is_large(4 * (size_t)status.st_size, options.budget),
                               scan_table,
                               table};
    if (!ae_convert_once(&job, &table->scan, error))
        return false;
    table->profile = table->scan.buffer.bytes;
    table->names = json_object_get(table->scan.notes, "names");
    if (!table->profile->rows)
        return ae_fail(error, AE_BAD_INPUT, "%s holds no rows below line %zu, which was taken for a header",
                       path, dialect->header_line);
    if (table->profile->last_total.line && table->profile->totals == 1 && dialect->columns > 2)
        return ae_table_refuse_cell(
            table, table->profile->last_total,
            "looks like a row of totals. Remove that line, or reword it if it is data", error);
    return options.decimal != AE_DECIMAL_COUNT || choose_decimal(table, error);
}

void ae_table_close(ae_table *table) {
    ae_converted_release(&table->scan);
}

const char *ae_table_name(const ae_table *table, size_t column) {
    return json_string_value(json_array_get(table->names, column));
}

bool ae_table_refuse_cell(const ae_table *table, ae_cell_note cell, const char *advice, ae_error *error) {
    const char *name = ae_table_name(table, cell.column);
    return ae_fail(error, AE_BAD_INPUT, "%s:%zu: '%s' in %s %s", table->path, cell.line, cell.text,
                   ae_describe_column(name, cell.column).text, advice);
}

ae_content ae_table_content(const ae_table *table, size_t index) {
    enum { FEWEST_COUNTED = 8 };
    const ae_column_profile *column = &table->profile->columns[index];
    const size_t rows = table->profile->rows, known = rows - column->gaps,
                 texts = known - ae_max(column->numbers[0], column->numbers[1]);
    if (!known)
        return AE_HOLDS_NOTHING;
    if (column->numbers[table->decimal] == known)
        return column->rises == rows && rows >= FEWEST_COUNTED ? AE_HOLDS_COUNTER : AE_HOLDS_NUMBERS;
    if (2 * texts <= known)
        return AE_HOLDS_STRAY_TEXT;
    if (2 * column->dates > texts)
        return AE_HOLDS_DATES;
    return column->distinct <= ae_min(AE_FEW_VALUES, ae_max(texts / 2, 3)) ? AE_HOLDS_CATEGORIES
                                                                           : AE_HOLDS_FREE_TEXT;
}
