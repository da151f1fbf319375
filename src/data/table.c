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
             ae_fail(error, AE_BAD_INPUT, "%s:%zu: the name of column %zu (from 0) " AE_NOT_UTF8,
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
    const bool listed = ae_table_profiler_finish(&pass.profiler, pass.notes);
    return ok && (listed || ae_out_of_memory(error));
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

static bool refuse_totals(const ae_table *table, ae_error *error) {
    const ae_table_profile *profile = table->profile;
    if (profile->last_total.line && profile->totals == 1 && table->dialect.columns > 2)
        return ae_table_refuse_cell(
            table, profile->last_total,
            "looks like a row of totals. Remove that line, or reword it if it is data", error);
    const size_t line = ae_table_profile_find_sums(profile, table->dialect.columns, table->decimal);
    return !line ||
           ae_fail(error, AE_BAD_INPUT,
                   "%s:%zu: this line looks like a row of totals, because its numbers are the sums of all "
                   "the others. Remove it, or move it further in if it is data",
                   table->path, line);
}

static bool load_profile(ae_table *table, ae_text_file *file, size_t budget, ae_error *error) {
    const ae_dialect *dialect = &table->dialect;
    struct stat status = {0};
    stat(table->path, &status);
    const size_t recipe[] = {(size_t)dialect->separator, dialect->header_line, dialect->first_line,
                             sizeof(ae_table_profile), sizeof(ae_column_profile)};
    const ae_conversion job = {
        table->path,
        "profile",
        ae_table_stamp(table, (uint32_t)crc32_z(0, (const Bytef *)recipe, sizeof recipe)),
        ae_table_profile_bytes(dialect->columns),
        ae_host_buffer_is_large(4 * (size_t)status.st_size, budget),
        build_profile,
        &(first_pass){.table = table, .file = file}};
    if (!ae_convert_once(&job, &table->storage, error))
        return false;
    table->profile = table->storage.content.bytes;
    table->names = json_object_get(table->storage.notes, "names");
    return table->profile->rows ||
           ae_fail(error, AE_BAD_INPUT, "%s holds no rows below line %zu, which was taken for a header",
                   table->path, dialect->header_line);
}

bool ae_table_open(ae_table *table, ae_text_file *file, ae_read_options options, ae_error *error) {
    *table = (ae_table){.path = file->path,
                        .decimal = options.decimal,
                        .decimal_given = options.decimal != AE_DECIMAL_COUNT,
                        .header_given = options.header != AE_HEADER_AUTO};
    if ((options.encoding && !(table->encoding = ae_format(error, "%s", options.encoding))) ||
        !find_dialect(table, file, options, error) || !load_profile(table, file, options.budget, error))
        return false;
    const size_t *needs = table->profile->needs;
    if (!table->decimal_given)
        table->decimal =
            needs[AE_DECIMAL_COMMA] > needs[AE_DECIMAL_POINT] ? AE_DECIMAL_COMMA : AE_DECIMAL_POINT;
    return refuse_totals(table, error);
}

uint32_t ae_table_stamp(const ae_table *table, uint32_t checksum) {
    return table->encoding
               ? (uint32_t)crc32_z(checksum, (const Bytef *)table->encoding, strlen(table->encoding))
               : checksum;
}

void ae_table_close(ae_table *table) {
    ae_converted_release(&table->storage);
    free(table->encoding);
}

const char *ae_table_name(const ae_table *table, size_t column) {
    return json_string_value(json_array_get(table->names, column));
}

bool ae_table_refuse_cell(const ae_table *table, ae_cell_note cell, const char *advice, ae_error *error) {
    const char *name = ae_table_name(table, cell.column);
    return ae_fail(error, AE_BAD_INPUT, "%s:%zu: '%s' in %s %s", table->path, cell.line, cell.text,
                   ae_describe_column(name, cell.column).text, advice);
}
