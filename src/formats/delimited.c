#include "formats/delimited.h"

#include <csv.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "formats/csv_line.h"
#include "spec/limits.h"

/* Of empty rows in succession. A spreadsheet may be padded to its last row, which is the 1,048,576th. */
enum { MOST_EMPTY_ROWS = 1 << 22, MOST_EMPTY_BYTES = 1 << 28 };

typedef struct {
    ae_text_file *file;
    const char *path;
    char separator;
    ae_row_visitor *visitor;
    void *user;
    ae_error *error;
    struct csv_parser parser;
    ae_visit state;
    ae_text_row row;
    char *block;
    size_t block_room, cell_room, quoted_room;
    bool in_quotes;                 /* the cell that libcsv will give next */
    size_t line, pending;           /* the line being read, and the bytes since the last row ended */
    size_t empty_rows, empty_bytes; /* since the last row with text */
    char last_byte;
} row_reader;

static void fail_at(row_reader *reader, const char *problem, int limit) {
    ae_error_set(reader->error, AE_BAD_INPUT, "%s:%zu: %s", reader->path, reader->row.line, problem);
    if (limit) {
        const size_t used = strlen(reader->error->message);
        snprintf(reader->error->message + used, sizeof reader->error->message - used, "; the limit is %d",
                 limit);
    }
    reader->state = AE_VISIT_FAILED;
}

static bool make_room(row_reader *reader, size_t length) {
    ae_text_row *row = &reader->row;
    if (row->bytes + length >= reader->block_room) {
        char *larger =
            ae_resize(reader->block, reader->block_room = 2 * (row->bytes + length + 1), 1, reader->error);
        if (!larger)
            return false;
        reader->block = larger;
    }
    if (row->count == reader->quoted_room) {
        bool *longer =
            ae_resize(row->quoted, reader->quoted_room = 2 * row->count + 16, sizeof *longer, reader->error);
        if (!longer)
            return false;
        row->quoted = longer;
    }
    return true;
}

static void on_cell(void *cell, size_t length, void *user) {
    row_reader *reader = user;
    ae_text_row *row = &reader->row;
    const char *text = cell ? cell : "";
    const bool quoted = reader->in_quotes;
    reader->in_quotes = false;
    if (reader->state != AE_VISIT_NEXT || (!cell && reader->separator == ' '))
        return;
    if (row->count == AE_MAX_WIDTH) {
        fail_at(reader, "the row has too many cells", AE_MAX_WIDTH);
        return;
    }
    for (; length && *text == ' '; length--)
        text++;
    while (length && text[length - 1] == ' ')
        length--;
    if (length > 1 && *text == '\'' && strchr(AE_FORMULA_STARTS, text[1])) {
        text++;
        length--;
    }
    if (!make_room(reader, length)) {
        reader->state = AE_VISIT_FAILED;
        return;
    }
    row->quoted[row->count] = quoted;
    *(char *)mempcpy(reader->block + row->bytes, text, length) = '\0';
    row->bytes += length + 1;
    row->count++;
    row->used = length ? row->count : row->used;
}

static void visit(row_reader *reader) {
    ae_text_row *row = &reader->row;
    if (row->count > reader->cell_room) {
        free(row->cells);
        row->cells = ae_alloc(reader->cell_room = row->count, sizeof *row->cells, reader->error);
    }
    char *cell = reader->block;
    for (size_t i = 0; row->cells && i < row->count; i++, cell += strlen(cell) + 1)
        row->cells[i] = cell;
    reader->state = row->cells ? reader->visitor(row, reader->user, reader->error) : AE_VISIT_FAILED;
}

/* For a fault that no other separator would mend, so that trying those costs nothing. */
static void fail_for_good(row_reader *reader, const char *problem, int limit) {
    fail_at(reader, problem, limit);
    if (reader->file)
        ae_text_file_fail(reader->file, reader->error);
}

static void skip_empty_row(row_reader *reader, bool counts) {
    if ((reader->empty_rows += counts) > MOST_EMPTY_ROWS)
        fail_for_good(reader, "too many empty rows follow each other", MOST_EMPTY_ROWS);
    else if ((reader->empty_bytes += reader->pending) > MOST_EMPTY_BYTES)
        fail_for_good(reader, "the empty rows up to here have too many bytes", MOST_EMPTY_BYTES);
}

static void on_row_end(int terminator, void *user) {
    (void)terminator;
    row_reader *reader = user;
    if (reader->state == AE_VISIT_NEXT && reader->row.used) {
        reader->empty_rows = reader->empty_bytes = 0;
        visit(reader);
    } else if (reader->state == AE_VISIT_NEXT) {
        /* libcsv takes the second half of a CR LF for a row, and that is on no line of its own. */
        skip_empty_row(reader, reader->line > reader->row.line);
    }
    reader->row.count = reader->row.used = reader->row.bytes = reader->pending = 0;
}

/* libcsv counts no lines, and shows only between calls whether a cell has quotes. So it gets the bytes up to
 * a line end or a quote at a time. */
static void parse_bytes(row_reader *reader, const char *bytes, size_t size) {
    for (const char *end = bytes + size; bytes < end && reader->state == AE_VISIT_NEXT;) {
        size_t length = strcspn(bytes, "\r\n\"");
        if (!reader->pending)
            reader->row.line = reader->line;
        if (bytes + length < end && !bytes[length++]) {
            fail_at(
                reader,
                "there is a zero byte, so this is no table, or is in another encoding. If it is one, name "
                "that, as in data.encoding = UTF-16",
                0);
            return;
        }
        const char last = bytes[length - 1];
        reader->line += last == '\r' || (last == '\n' && (length > 1 || reader->last_byte != '\r'));
        reader->last_byte = last;
        reader->pending += length;
        /* libcsv's buffer grows by this much at a time, and is copied each time. */
        csv_set_blk_size(&reader->parser, ae_max(reader->pending / 4, 1 << 16));
        if (reader->pending > AE_MAX_LINE_BYTES && reader->line == reader->row.line)
            fail_for_good(reader, "the line has too many bytes", AE_MAX_LINE_BYTES);
        else if (reader->pending > AE_MAX_LINE_BYTES)
            fail_at(reader, "the row has too many bytes, or a quote that never closes", AE_MAX_LINE_BYTES);
        else if (csv_parse(&reader->parser, bytes, length, on_cell, on_row_end, reader) != length)
            fail_at(reader, csv_strerror(csv_error(&reader->parser)), 0);
        reader->in_quotes = reader->parser.quoted;
        bytes += length;
    }
}

static void start(row_reader *reader) {
    csv_init(&reader->parser, CSV_REPALL_NL | CSV_EMPTY_IS_NULL);
    csv_set_delim(&reader->parser, (unsigned char)reader->separator);
    reader->state = AE_VISIT_NEXT;
    reader->line = 1;
}

static bool finish(row_reader *reader) {
    /* Only now is libcsv strict, so that a cell such as 5" passes and an open quote does not. */
    csv_set_opts(&reader->parser, CSV_EMPTY_IS_NULL | CSV_STRICT | CSV_STRICT_FINI);
    if (reader->state == AE_VISIT_NEXT && csv_fini(&reader->parser, on_cell, on_row_end, reader) != 0)
        fail_at(reader, "a quote opens and never closes", 0);
    csv_free(&reader->parser);
    free(reader->block);
    free(reader->row.cells);
    free(reader->row.quoted);
    return reader->state != AE_VISIT_FAILED;
}

bool ae_delimited_read(ae_text_file *file, char separator, ae_row_visitor *visitor, void *user, size_t *lines,
                       ae_error *error) {
    row_reader reader = {.file = file,
                         .path = file->path,
                         .separator = separator,
                         .visitor = visitor,
                         .user = user,
                         .error = error};
    start(&reader);
    ae_text_file_rewind(file);
    char bytes[AE_CHUNK_BYTES + 1];
    for (size_t size, turn = 0; reader.state == AE_VISIT_NEXT && (size = ae_text_file_read(file, bytes));
         turn++) {
        for (char *tab = bytes; separator == ' ' && (tab = strchr(tab, '\t'));)
            *tab = ' ';
        const size_t skipped = !turn && strncmp(bytes, AE_BOM, strlen(AE_BOM)) == 0 ? strlen(AE_BOM) : 0;
        parse_bytes(&reader, bytes + skipped, size - skipped);
    }
    if (reader.state == AE_VISIT_NEXT && !ae_text_file_check(file, reader.line, error))
        reader.state = AE_VISIT_FAILED;
    if (lines)
        *lines = reader.line - (reader.last_byte == '\n' || reader.last_byte == '\r');
    return finish(&reader);
}

bool ae_delimited_split(const char *text, ae_row_visitor *visitor, void *user, ae_error *error) {
    row_reader reader = {
        .path = "the list", .separator = ',', .visitor = visitor, .user = user, .error = error};
    start(&reader);
    parse_bytes(&reader, text, strlen(text));
    return finish(&reader);
}
