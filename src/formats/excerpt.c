#include "formats/excerpt.h"

#include <string.h>

#include "base/memory.h"
#include "formats/cell.h"

bool ae_cell_is_text(const char *text) {
    return !ae_cell_is_number(text) && !ae_cell_may_be_gap(text);
}

static ae_visit keep_row(const ae_text_row *row, void *user, ae_error *error) {
    enum { FEWEST_ROWS = 12, ENOUGH_BYTES = 1 << 20 };
    ae_excerpt *excerpt = user;
    char **cells = ae_alloc(row->count * sizeof *cells + row->bytes, 1, error);
    if (!cells)
        return AE_VISIT_FAILED;
    char *block = memcpy(cells + row->count, row->cells[0], row->bytes);
    for (size_t i = 0; i < row->count; i++)
        cells[i] = block + (row->cells[i] - row->cells[0]);
    excerpt->rows[excerpt->count] = *row;
    excerpt->rows[excerpt->count++].cells = cells;
    excerpt->bytes += row->bytes;
    return excerpt->count == AE_EXCERPT_ROWS ||
                   (excerpt->count >= FEWEST_ROWS && excerpt->bytes > ENOUGH_BYTES)
               ? AE_VISIT_ENOUGH
               : AE_VISIT_NEXT;
}

void ae_excerpt_clear(ae_excerpt *excerpt) {
    for (size_t i = 0; i < excerpt->count; i++)
        free(excerpt->rows[i].cells);
    excerpt->count = excerpt->bytes = 0;
}

/* How well a separator splits the rows. */
typedef struct {
    size_t regular;        /* rows of the usual width */
    size_t numbers, texts; /* their cells; the first row's text may be a header, and does not count */
    size_t unsplit;        /* texts that hold a comma or a semicolon */
} split_quality;

/* Titles split in all sorts of ways, so rows with a number in them count double towards the usual width. */
static void find_width(ae_excerpt *excerpt) {
    size_t weights[AE_EXCERPT_ROWS], most = 0;
    for (size_t i = 0; i < excerpt->count; i++)
        weights[i] = 1 + ae_cell_is_number(excerpt->rows[i].cells[excerpt->rows[i].used - 1]);
    excerpt->width = 0;
    for (size_t i = 0; i < excerpt->count; i++) {
        size_t votes = 0;
        for (size_t j = 0; j < excerpt->count; j++)
            votes += excerpt->rows[j].count == excerpt->rows[i].count ? weights[j] : 0;
        if (votes > most || (votes == most && excerpt->rows[i].count > excerpt->width)) {
            most = votes;
            excerpt->width = excerpt->rows[i].count;
        }
    }
}

static bool try_separator(ae_excerpt *excerpt, ae_text_file *file, char separator, split_quality *found,
                          ae_error *error) {
    ae_excerpt_clear(excerpt);
    excerpt->separator = separator;
    *found = (split_quality){0};
    if (!ae_delimited_read(file, separator, keep_row, excerpt, NULL, error))
        return false;
    find_width(excerpt);
    for (const ae_text_row *row = excerpt->rows; row < excerpt->rows + excerpt->count; row++) {
        found->regular += row->count == excerpt->width;
        for (size_t i = 0; row->count == excerpt->width && i < row->count; i++) {
            const bool text = found->regular > 1 && ae_cell_is_text(row->cells[i]);
            found->numbers += ae_cell_is_number(row->cells[i]);
            found->texts += text;
            found->unsplit += text && strpbrk(row->cells[i], ",;");
        }
    }
    return true;
}

/* Any text has spaces, so they must earn their place: as in "1,5 2,5", and not as in "a,Room 12". */
static bool beats(char separator, split_quality new, char rival, split_quality old) {
    if (separator != ' ')
        return !rival || (rival != '\t' && new.numbers > old.numbers &&new.regular >= old.regular);
    return new.numbers && (!rival || (rival == ',' && !new.unsplit &&new.numbers >= old.numbers) ||
                           (!new.texts &&old.texts &&new.regular >= old.regular));
}

bool ae_excerpt_read(ae_excerpt *excerpt, ae_text_file *file, char separator, ae_error *error) {
    split_quality found, best = {0};
    char chosen = separator;
    for (const char *next = "\t;|, "; !separator && *next; next++)
        if (try_separator(excerpt, file, *next, &found, error) && excerpt->width > 1 &&
            (found.regular * 3 >= excerpt->count) && beats(*next, found, chosen, best)) {
            chosen = *next;
            best = found;
        }
    return try_separator(excerpt, file, (char)(chosen ? chosen : ','), &found, error);
}
