/* The second reading of a table. */
#include <math.h>
#include <string.h>
#include <zlib.h>

#include "base/memory.h"
#include "base/string_table.h"
#include "data/table.h"

enum { MOST_WORDS = 16 * AE_MAX_CATEGORIES };

typedef struct {
    const ae_table *table;
    const ae_schema *schema;
    const size_t *sources;
    double *next, *end;
    json_t *words;               /* for each of the schema's columns: its spellings, or null */
    ae_string_table *categories; /* the same spellings, to find their indexes by */
} converter;

/* One gap makes pandas write a column's 1 as 1.0. */
static size_t length_without_zeros(const char *text) {
    const char *point = text + strspn(text, "-0123456789");
    const bool padded = point > text && *point == '.' && !point[1 + strspn(point + 1, "0")];
    return padded ? (size_t)(point - text) : strlen(text);
}

static bool read_category(const converter *state, const ae_text_row *row, size_t column, double *value,
                          ae_error *error) {
    ae_string_table *known = &state->categories[column];
    const size_t source = state->sources[column], count = known->count;
    const char *text = row->cells[source];
    const size_t index = ae_string_table_intern(known, text, length_without_zeros(text), error);
    *value = (double)index;
    if (index != count)
        return index != AE_NO_STRING;
    return (count < MOST_WORDS &&
            json_array_append_new(json_array_get(state->words, column),
                                  json_string(ae_string_table_text(known, index))) == 0) ||
           ae_table_refuse_cell(state->table, ae_note_cell(row, source),
                                count < MOST_WORDS ? "is not UTF-8; save the file as that"
                                                   : "is one of too many different texts for a category",
                                error);
}

static bool read_cell(const converter *state, const ae_text_row *row, size_t column, double *value,
                      ae_error *error) {
    const size_t source = state->sources[column];
    const char *text = source < row->count ? row->cells[source] : "";
    *value = NAN;
    if (state->schema->columns[column].role == AE_CATEGORY)
        return ae_cell_is_gap(text) || read_category(state, row, column, value, error);
    if (ae_cell_number(text, state->table->decimal, value) ? isfinite(*value) : ae_cell_may_be_gap(text))
        return true;
    return ae_table_refuse_cell(
        state->table, ae_note_cell(row, source),
        isinf(*value) ? "is infinite; give a number, or leave the cell empty" : "is not a number", error);
}

static bool changed(const ae_table *table, ae_error *error) {
    return ae_fail(error, AE_BAD_INPUT, "%s changed while it was being read", table->path);
}

static ae_visit convert_row(const ae_text_row *row, void *user, ae_error *error) {
    converter *state = user;
    bool ok = state->next < state->end || changed(state->table, error);
    for (size_t i = 0; ok && i < state->schema->count; i++)
        ok =
            !ae_column_is_input(&state->schema->columns[i]) || read_cell(state, row, i, state->next++, error);
    return ok ? AE_VISIT_NEXT : AE_VISIT_FAILED;
}

static bool convert(const ae_converted *result, const void *user, ae_error *error) {
    converter state = *(const converter *)user;
    state.next = result->buffer.bytes;
    state.end = state.next + state.table->profile->rows * state.schema->cells;
    if (!(state.categories = ae_alloc(state.schema->count, sizeof *state.categories, error)))
        return false;
    int failures = json_object_set_new(result->notes, "words", state.words = json_array());
    for (size_t i = 0; !failures && i < state.schema->count; i++) {
        const bool text = state.schema->columns[i].role == AE_CATEGORY;
        failures = json_array_append_new(state.words, text ? json_array() : json_null());
        state.categories[i].ignores_case = true;
    }
    const bool ok = (!failures || ae_out_of_memory(error)) &&
                    ae_table_visit(state.table, convert_row, &state, error) &&
                    (state.next == state.end || changed(state.table, error));
    for (size_t i = 0; i < state.schema->count; i++)
        ae_string_table_clear(&state.categories[i]);
    free(state.categories);
    return ok;
}

bool ae_table_convert(const ae_table *table, const ae_schema *schema, const size_t *sources, size_t budget,
                      ae_converted *result, ae_error *error) {
    const size_t size = ae_times(table->profile->rows, schema->cells * sizeof(double));
    const size_t reading[] = {(size_t)table->dialect.separator, table->dialect.first_line, table->decimal};
    uLong recipe = crc32_z(0, (const Bytef *)reading, sizeof reading);
    for (size_t i = 0; i < schema->count; i++) {
        const size_t use[] = {sources[i], ae_min(schema->columns[i].role, AE_IDENTIFIER)};
        recipe = crc32_z(recipe, (const Bytef *)use, sizeof use);
    }
    const converter state = {.table = table, .schema = schema, .sources = sources};
    const ae_conversion job = {
        table->path, "table", (uint32_t)recipe, size, ae_host_buffer_is_large(size, budget), convert, &state};
    return ae_convert_once(&job, result, error);
}
