#include "data/table.h"

#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/file.h"
#include "base/memory.h"

bool ae_table_check_row(const ae_table *table, const ae_text_row *row, ae_error *error) {
    const ae_dialect *dialect = &table->dialect;
    return (row->count >= dialect->columns && row->used <= dialect->columns) ||
           ae_fail(error, AE_BAD_INPUT,
                   "%s:%zu: this line has %zu cells, and the table has %zu columns, separated by %s",
                   table->path, row->line, row->count < dialect->columns ? row->count : row->used,
                   dialect->columns, ae_separator_name(dialect->separator));
}

typedef struct {
    const ae_table *table;
    ae_text_file *file;
    json_t *notes;
    ae_table_profiler profiler;
} first_pass;

static bool read_names(const first_pass *pass, const ae_text_row *row, ae_error *error) {
    const ae_dialect *dialect = &pass->table->dialect;
    json_t *names = json_array();
    bool ok = json_object_set_new(pass->notes, "names", names) == 0 || ae_out_of_memory(error);
    for (size_t i = 0; ok && i < dialect->columns; i++) {
        const size_t cell = i + (size_t)dialect->header_shift;
        const char *name = cell < row->count ? row->cells[cell] : "";
        /* NumPy writes its header as a comment. */
        name += !i && strncmp(name, "# ", 2) == 0 ? 2 : 0;
        ok = json_array_append_new(names, json_string(name)) == 0 ||
             ae_fail(error, AE_BAD_INPUT,
                     "%s:%zu: the name of column %zu (from 0) is not UTF-8; save the file as that",
                     pass->table->path, row->line, i);
    }
    return ok;
}

static bool profile_row(first_pass *pass, const ae_text_row *row, ae_error *error) {
    const ae_table *table = pass->table;
    return ae_table_check_row(table, row, error) &&
           (pass->profiler.profile->rows < AE_MAX_ROWS ||
            ae_fail(error, AE_BAD_INPUT, "%s is past the limit of %d rows", table->path, AE_MAX_ROWS)) &&
           ae_table_profiler_add(&pass->profiler, row, error);
}

static ae_visit visit_row(const ae_text_row *row, void *user, ae_error *error) {
    first_pass *pass = user;
    const ae_dialect *dialect = &pass->table->dialect;
    const bool ok = row->line == dialect->header_line
                        ? read_names(pass, row, error)
                        : row->line < dialect->first_line || profile_row(pass, row, error);
    return ok ? AE_VISIT_NEXT : AE_VISIT_FAILED;
}

static bool build_profile(const ae_converted *result, const void *user, ae_error *error) {
    first_pass pass = *(const first_pass *)user;
    const ae_dialect *dialect = &pass.table->dialect;
    ae_table_profile *profile = result->content.bytes;
    pass.notes = result->notes;
    pass.file->last_pass = true;
    const bool ok =
        ae_table_profiler_open(&pass.profiler, profile, dialect->columns, error) &&
        ae_delimited_read(pass.file, dialect->separator, visit_row, &pass, &profile->lines, error);
    ae_table_profiler_close(&pass.profiler);
    return ok;
}

static bool find_dialect(ae_table *table, ae_text_file *file, ae_read_options options, ae_error *error) {
    char start[sizeof AE_BOM] = "";
    ae_text_file_peek(file, start, sizeof start - 1);
    table->has_bom = strcmp(start, AE_BOM) == 0;
    ae_dialect trial;
    if (options.spaces_are_text &&
        (!ae_dialect_find(file, 0, AE_HEADER_NO, &trial, error) || trial.separator == ' '))
        options.separator = '\t';
    return ae_dialect_find(file, options.separator, options.header, &table->dialect, error);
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

bool ae_table_open(ae_table *table, ae_text_file *file, ae_read_options options, ae_error *error) {
    const char *path = file->path;
    *table = (ae_table){.path = path, .decimal = options.decimal};
    const ae_dialect *dialect = &table->dialect;
    struct stat status = {0};
    stat(path, &status);
    if (!find_dialect(table, file, options, error))
        return false;
    const size_t recipe[] = {(size_t)dialect->separator, dialect->header_line, dialect->first_line};
    const ae_conversion job = {path,
                               "profile",
                               (uint32_t)crc32_z(0, (const Bytef *)recipe, sizeof recipe),
                               ae_table_profile_bytes(dialect->columns),
                               ae_host_buffer_is_large(4 * (size_t)status.st_size, options.budget),
                               build_profile,
                               &(first_pass){.table = table, .file = file}};
    if (!ae_convert_once(&job, &table->storage, error))
        return false;
    table->profile = table->storage.content.bytes;
    table->names = json_object_get(table->storage.notes, "names");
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
    ae_converted_release(&table->storage);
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
