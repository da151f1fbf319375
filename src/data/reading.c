#include "data/reading.h"

#include <string.h>

#include "base/memory.h"

bool ae_reading_remember(ae_reading *reading, const ae_data *data, ae_error *error) {
    const ae_table *table = &data->table;
    if (data->kind != AE_DATA_TABLE)
        return true;
    const size_t *needs = table->profile->needs;
    *reading = (ae_reading){.separator = table->dialect.separator,
                            .without_header = table->header_given && !table->names};
    if (table->decimal_given || needs[AE_DECIMAL_POINT] != needs[AE_DECIMAL_COMMA])
        reading->decimal_mark = table->decimal == AE_DECIMAL_COMMA ? ',' : '.';
    return !table->encoding || (reading->encoding = ae_format(error, "%s", table->encoding));
}

bool ae_blame_encoding(const char *encoding, ae_error *error) {
    const size_t used = strlen(error->message);
    if (encoding && error->status == AE_BAD_INPUT && !strstr(error->message, "data.encoding"))
        snprintf(error->message + used, sizeof error->message - used,
                 ". It was read as %s; data.encoding names another encoding", encoding);
    return false;
}

/* ---- SVMlight's indices ---- */

#define INDEX_PREFIX "f"

bool ae_name_by_indices(ae_schema *schema, const ae_data *data, ae_error *error) {
    bool ok = true;
    for (size_t i = 0;
         ok && data->indices.used && schema->count <= AE_MOST_NAMED_COLUMNS && i < schema->count; i++)
        ok = (schema->columns[i].name = ae_format(error, INDEX_PREFIX "%zu", data->indices.first + i));
    return ok;
}

size_t ae_first_index(const ae_schema *schema) {
    const char *name = schema->columns[0].name ? schema->columns[0].name : "";
    return strcmp(name, INDEX_PREFIX "0") == 0 ? 0 : strcmp(name, INDEX_PREFIX "1") == 0 ? 1 : SIZE_MAX;
}

/* ---- The header ---- */

static bool is_name_in(const ae_schema *schema, const char *text) {
    for (size_t i = 0; i < schema->count; i++)
        if (strcasecmp(schema->columns[i].name, text) == 0)
            return true;
    return false;
}

/* Names that are numbers, or that recur as values, can pass for a row. A row of numbers could hold the same
 * in another order by chance. */
bool ae_table_hides_header(const ae_data *data, const ae_schema *schema) {
    bool hides = data->kind == AE_DATA_TABLE && !data->table.names && schema->columns[0].name &&
                 data->columns >= schema->cells;
    const ae_phrase *cells = hides ? data->table.profile->first_row : NULL;
    for (size_t i = 0; hides && i < ae_min(data->columns, AE_FIRST_ROW_CELLS); i++)
        hides = ae_cell_is_number(cells[i].text)
                    ? i < schema->count && strcmp(cells[i].text, schema->columns[i].name) == 0
                    : is_name_in(schema, cells[i].text);
    return hides;
}

/* A first row of text can pass for a header. It is one only if it has text where the model takes a number. */
static bool mistakes_row(const ae_data *data, const ae_schema *schema) {
    if (!schema->reading.without_header || !data->table.names)
        return false;
    for (size_t i = 0, position = 0; i < schema->count; i++) {
        const ae_column *column = &schema->columns[i];
        if (data->columns != schema->count && !ae_column_is_input(column))
            continue;
        const char *name = ae_data_name(data, position++);
        if (name && column->role == AE_NUMBER && !column->unit && !ae_cell_is_number(name) &&
            !ae_cell_may_be_gap(name))
            return false;
    }
    return true;
}

/* Gives NULL if this fails too, or finds other columns. The first attempt's message then names the cause. */
static ae_data *read_again(const ae_schema *schema, const char *path, ae_read_options options) {
    ae_error ignored;
    ae_data *data = ae_data_read(path, options, &ignored);
    if (data && data->columns >= schema->cells &&
        (!data->table.names || !schema->columns[0].name || is_name_in(schema, ae_data_name(data, 0)) ||
         is_name_in(schema, ae_data_name(data, data->columns - 1))))
        return data;
    ae_data_free(data);
    return NULL;
}

ae_data *ae_data_read_for(const ae_schema *schema, const char *path, ae_read_options options,
                          ae_error *error) {
    const ae_reading *reading = &schema->reading;
    options.encoding = options.encoding ? options.encoding : reading->encoding;
    if (options.transposition == AE_TRANSPOSITION_UNSAID)
        options.transposition = AE_TRANSPOSED_IF_TENX;
    ae_data *data = ae_data_read(path, options, error), *again = NULL;
    const bool knows_header = schema->columns[0].name || reading->without_header;
    if (options.header == AE_HEADER_AUTO && knows_header &&
        (!data || ae_table_hides_header(data, schema) || mistakes_row(data, schema))) {
        options.header = schema->columns[0].name ? AE_HEADER_YES : AE_HEADER_NO;
        again = read_again(schema, path, options);
    }
    if (!data && !again && !options.separator && reading->separator) {
        options.separator = reading->separator;
        again = read_again(schema, path, options);
    }
    if (data && data->indices.used)
        data->indices.in_doubt =
            !data->indices.sure && ae_first_index(schema) == SIZE_MAX && data->columns != schema->count;
    if (again)
        ae_data_free(data);
    else if (!data)
        ae_blame_encoding(options.encoding, error);
    return again ? again : data;
}

/* ---- The decimal mark ---- */

static bool refuse_mark(const ae_table *table, ae_cell_note cell, ae_error *error) {
    return ae_table_refuse_cell(table, cell,
                                "is ambiguous: its mark may be a decimal one, or group thousands; set "
                                "data.decimal to point or comma",
                                error);
}

/* Only among semicolons is a point likely to group thousands. */
bool ae_table_check_decimal(const ae_table *table, ae_error *error) {
    const ae_table_profile *profile = table->profile;
    const ae_cell_note *point = &profile->ambiguous[AE_DECIMAL_POINT],
                       *comma = &profile->ambiguous[AE_DECIMAL_COMMA];
    const size_t points = profile->needs[AE_DECIMAL_POINT], commas = profile->needs[AE_DECIMAL_COMMA];
    const bool point_in_doubt =
        point->line && (table->dialect.separator == ';' ? points == commas : commas > points);
    return table->decimal_given || !(point_in_doubt || (comma->line && points == commas)) ||
           refuse_mark(table, point_in_doubt ? *point : *comma, error);
}

bool ae_table_choose_decimal(const ae_table *table, const ae_schema *schema, const size_t *sources,
                             ae_decimal *decimal, ae_error *error) {
    const ae_table_profile *profile = table->profile;
    const ae_reading *reading = &schema->reading;
    *decimal = table->decimal;
    if (table->decimal_given)
        return true;
    size_t needs[AE_DECIMAL_COUNT] = {0};
    bool units = false;
    for (size_t i = 0; i < schema->count; i++) {
        const bool read = schema->columns[i].role == AE_NUMBER && sources[i] < table->dialect.columns;
        for (ae_decimal mark = 0; read && mark < AE_DECIMAL_COUNT; mark++)
            needs[mark] += profile->columns[sources[i]].needs[mark];
        units |= read && schema->columns[i].unit;
    }
    const ae_decimal usual = reading->decimal_mark == ',' ? AE_DECIMAL_COMMA : AE_DECIMAL_POINT;
    const bool undecided = needs[0] == needs[1];
    if (reading->decimal_mark &&
        (undecided ? reading->separator == table->dialect.separator ||
                         (usual == AE_DECIMAL_COMMA && table->dialect.separator == ';')
                   : needs[usual] > needs[!usual])) {
        *decimal = usual;
        return true;
    }
    /* With another separator, the table may have been saved in another locale. */
    const ae_cell_note *marked = &profile->ambiguous[!profile->ambiguous[0].line];
    if (reading->decimal_mark && undecided && usual != *decimal && marked->line)
        return refuse_mark(table, *marked, error);
    if (!undecided)
        *decimal = needs[AE_DECIMAL_COMMA] > needs[AE_DECIMAL_POINT] ? AE_DECIMAL_COMMA : AE_DECIMAL_POINT;
    else if (units && profile->ambiguous_quantity.line && profile->needs[0] == profile->needs[1])
        return refuse_mark(table, profile->ambiguous_quantity, error);
    return ae_table_check_decimal(table, error);
}
