/* The second reading of a table. */
#include <math.h>
#include <string.h>
#include <zlib.h>

#include "base/memory.h"
#include "data/table.h"

enum { MOST_WORDS = 16 * AE_MAX_CATEGORIES };

typedef struct {
    const ae_table *table;
    const ae_schema *schema;
    const size_t *sources;
    double *next, *end;
    json_t *words;   /* for each of the schema's columns: its spellings, or null */
    json_t *indexes; /* likewise: from folded text to the index of its spelling */
} converter;

/* One gap makes pandas write a column's 1 as 1.0. */
static size_t length_without_zeros(const char *text) {
    const char *point = text + strspn(text, "-0123456789");
    const bool padded = point > text && *point == '.' && !point[1 + strspn(point + 1, "0")];
    return padded ? (size_t)(point - text) : strlen(text);
}

static bool read_word(const converter *state, const ae_text_row *row, size_t column, double *value,
                      ae_error *error) {
    json_t *words = json_array_get(state->words, column), *indexes = json_array_get(state->indexes, column);
    const size_t source = state->sources[column], count = json_array_size(words);
    char *folded = ae_fold(row->cells[source], error);
    if (!folded)
        return false;
    const size_t length = length_without_zeros(folded);
    folded[length] = '\0';
    const json_t *known = json_object_get(indexes, folded);
    *value = known ? (double)json_integer_value(known) : (double)count;
    const bool ok = known || (count < MOST_WORDS &&
                              json_array_append_new(words, json_stringn(row->cells[source], length)) == 0 &&
                              json_object_set_new(indexes, folded, json_integer((json_int_t)count)) == 0);
    free(folded);
    return ok ||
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
        return ae_cell_is_gap(text) || read_word(state, row, column, value, error);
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
    state.indexes = json_array();
    int failures = json_object_set_new(result->notes, "words", state.words = json_array());
    for (size_t i = 0; !failures && i < state.schema->count; i++) {
        const bool text = state.schema->columns[i].role == AE_CATEGORY;
        failures = json_array_append_new(state.words, text ? json_array() : json_null()) ||
                   json_array_append_new(state.indexes, text ? json_object() : json_null());
    }
    const bool ok = (!failures || ae_out_of_memory(error)) &&
                    ae_table_visit(state.table, convert_row, &state, error) &&
                    (state.next == state.end || changed(state.table, error));
    json_decref(state.indexes);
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
