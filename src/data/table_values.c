#include "data/table_values.h"

#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "base/memory.h"

/* The sizes in bytes of the three parts of the result, in their order. The profile gives them in advance. */
typedef struct {
    size_t values, row_starts, text;
} layout;

typedef struct {
    ae_table_request request;
    layout sizes;
    double *next_value;
    uint64_t *row_starts;
    char *text;
    size_t text_used, rows_done;
    size_t line; /* the last that was converted */
} converter;

static bool read_cell(const converter *state, const ae_text_row *row, size_t column, double *value,
                      ae_error *error) {
    ae_cell_reader *reader = state->request.reader;
    const size_t source = state->request.sources[column];
    const char *text = source < row->count ? row->cells[source] : "";
    return ae_read_text_cell(reader, column, text, value, error) ||
           (*reader->problem &&
            ae_table_refuse_cell(state->request.table, ae_note_cell(text, row->line, source), reader->problem,
                                 error));
}

static bool changed(const ae_table *table, ae_error *error) {
    return ae_fail(error, AE_BAD_INPUT, "%s changed while it was being read", table->path);
}

/* `row` is NULL for an empty line. */
static bool keep_text(converter *state, const ae_text_row *row, ae_error *error) {
    const ae_table *table = state->request.table;
    state->row_starts[state->rows_done] = state->text_used;
    for (size_t i = 0; i < table->dialect.columns; i++) {
        if (!state->request.keeps_text[i])
            continue;
        const char *cell = row ? row->cells[i] : "";
        const size_t size = strlen(cell) + 1;
        if (size > state->sizes.text - state->text_used)
            return changed(table, error);
        memcpy(state->text + state->text_used, cell, size);
        state->text_used += size;
    }
    return true;
}

/* `row` is NULL for an empty line, which counts only in a file of labels, where no column is an input. */
static bool convert_row(converter *state, const ae_text_row *row, ae_error *error) {
    const ae_schema *schema = state->request.reader->schema;
    bool ok = state->rows_done < state->request.rows || changed(state->request.table, error);
    for (size_t i = 0; ok && row && i < schema->count; i++)
        ok = !ae_column_is_input(&schema->columns[i]) || read_cell(state, row, i, state->next_value++, error);
    ok = ok && (!state->sizes.text || keep_text(state, row, error));
    state->rows_done++;
    return ok;
}

static ae_visit visit_row(const ae_text_row *row, void *user, ae_error *error) {
    converter *state = user;
    const ae_table *table = state->request.table;
    if (row->line < table->dialect.first_line)
        return AE_VISIT_NEXT;
    bool ok = true;
    while (ok && table->empty_lines_count && ++state->line < row->line)
        ok = convert_row(state, NULL, error);
    return ok && ae_table_check_row(table, row, error) && convert_row(state, row, error) ? AE_VISIT_NEXT
                                                                                         : AE_VISIT_FAILED;
}

static bool convert_rows(converter *state, ae_error *error) {
    const ae_table *table = state->request.table;
    ae_text_file file;
    bool ok = ae_text_file_open(&file, table->path, table->encoding, error);
    file.last_pass = true;
    state->line = table->dialect.header_line;
    ok = ok && ae_delimited_read(&file, table->dialect.separator, visit_row, state, NULL, error);
    ae_text_file_close(&file);
    while (ok && table->empty_lines_count && state->rows_done < state->request.rows)
        ok = convert_row(state, NULL, error);
    return ok && (state->rows_done == state->request.rows || changed(table, error));
}

static bool convert(const ae_converted *result, const void *user, ae_error *error) {
    converter state = *(const converter *)user;
    char *bytes = result->content.bytes;
    state.next_value = result->content.bytes;
    state.row_starts = (uint64_t *)(bytes + state.sizes.values);
    state.text = bytes + state.sizes.values + state.sizes.row_starts;
    return convert_rows(&state, error) &&
           (json_object_set(result->notes, "words", state.request.reader->words) == 0 ||
            ae_out_of_memory(error));
}

static layout lay_out(const ae_table_request *request) {
    const ae_table *table = request->table;
    layout sizes = {.values = ae_times(request->rows, request->reader->schema->cells * sizeof(double))};
    for (size_t i = 0; i < table->dialect.columns; i++)
        sizes.text += request->keeps_text[i] ? table->profile->columns[i].text_bytes + request->rows : 0;
    sizes.row_starts = sizes.text ? request->rows * sizeof(uint64_t) : 0;
    return sizes;
}

static uint32_t recipe_of(const ae_table_request *request) {
    const ae_table *table = request->table;
    const size_t reading[] = {(size_t)table->dialect.separator, table->dialect.first_line,
                              table->empty_lines_count, request->rows};
    const uLong recipe =
        crc32_z(crc32_z(0, (const Bytef *)reading, sizeof reading), (const Bytef *)request->sources,
                request->reader->schema->count * sizeof *request->sources);
    return ae_cell_reader_stamp(request->reader, ae_table_stamp(table, (uint32_t)recipe));
}

bool ae_table_convert(const ae_table_request *request, ae_converted *storage, ae_kept_text *text,
                      ae_error *error) {
    const layout sizes = lay_out(request);
    const size_t size = sizes.values + sizes.row_starts + sizes.text;
    /* Commands keep the text of different columns, and each choice has an entry of its own in the cache. */
    char kind[sizeof "labels-01234567"];
    snprintf(kind, sizeof kind, "%s-%08x", request->reader->schema->cells ? "table" : "labels",
             (uint32_t)crc32_z(0, (const Bytef *)request->keeps_text,
                               request->table->dialect.columns * sizeof(bool)));
    const ae_conversion job = {request->table->path,
                               kind,
                               recipe_of(request),
                               size,
                               ae_host_buffer_is_large(size, request->budget),
                               convert,
                               &(converter){.request = *request, .sizes = sizes}};
    *text = (ae_kept_text){.columns = request->table->dialect.columns};
    if (!ae_convert_once(&job, storage, error) ||
        !(text->places = ae_alloc(text->columns, sizeof *text->places, error)))
        return false;
    for (size_t i = 0, place = 0; i < text->columns; i++)
        text->places[i] = request->keeps_text[i] ? place++ : SIZE_MAX;
    const char *bytes = storage->content.bytes;
    text->row_starts = (const uint64_t *)(bytes + sizes.values);
    text->bytes = bytes + sizes.values + sizes.row_starts;
    return true;
}

void ae_kept_text_release(ae_kept_text *text) {
    free(text->places);
    *text = (ae_kept_text){0};
}

const char *ae_kept_text_cell(const ae_kept_text *text, ae_text_cursor *cursor, size_t row, size_t column) {
    const size_t place = column < text->columns ? text->places[column] : SIZE_MAX;
    if (place == SIZE_MAX)
        return "";
    if (cursor->row != row || cursor->place > place)
        *cursor = (ae_text_cursor){.row = row};
    const char *cells = text->bytes + text->row_starts[row];
    for (; cursor->place < place; cursor->place++)
        cursor->offset += strlen(cells + cursor->offset) + 1;
    return cells + cursor->offset;
}
