#include "formats/excerpt.h"

#include <string.h>

#include "base/memory.h"
#include "formats/cell.h"

bool ae_cell_is_text(const char *text) {
    return !ae_cell_is_number(text) && !ae_cell_may_be_gap(text);
}

static ae_visit keep_row(const ae_text_row *row, void *user, ae_error *error) {
    enum { FEWEST_ROWS = 12, ENOUGH_BYTES = 1 << 20 };
    ae_excerpt *sample = user;
    char **cells = ae_alloc(row->count * sizeof *cells + row->bytes, 1, error);
    if (!cells)
        return AE_VISIT_FAILED;
    char *block = memcpy(cells + row->count, row->cells[0], row->bytes);
    for (size_t i = 0; i < row->count; i++)
        cells[i] = block + (row->cells[i] - row->cells[0]);
    sample->rows[sample->count] = *row;
    sample->rows[sample->count++].cells = cells;
    sample->bytes += row->bytes;
    return sample->count == AE_SAMPLE_ROWS || (sample->count >= FEWEST_ROWS && sample->bytes > ENOUGH_BYTES)
               ? AE_VISIT_ENOUGH
               : AE_VISIT_NEXT;
}

void ae_excerpt_clear(ae_excerpt *sample) {
    for (size_t i = 0; i < sample->count; i++)
        free(sample->rows[i].cells);
    sample->count = sample->bytes = 0;
}

/* How well a separator splits the rows. */
typedef struct {
    size_t regular;        /* rows of the usual width */
    size_t numbers, texts; /* their cells; the first row's text may be a header, and does not count */
    size_t unsplit;        /* texts that hold a comma or a semicolon */
} verdict;

/* Titles split in all sorts of ways, so rows with a number in them count double towards the usual width. */
static void find_width(ae_excerpt *sample) {
    size_t weights[AE_SAMPLE_ROWS], most = 0;
    for (size_t i = 0; i < sample->count; i++)
        weights[i] = 1 + ae_cell_is_number(sample->rows[i].cells[sample->rows[i].used - 1]);
    sample->width = 0;
    for (size_t i = 0; i < sample->count; i++) {
        size_t votes = 0;
        for (size_t j = 0; j < sample->count; j++)
            votes += sample->rows[j].count == sample->rows[i].count ? weights[j] : 0;
        if (votes > most || (votes == most && sample->rows[i].count > sample->width)) {
            most = votes;
            sample->width = sample->rows[i].count;
        }
    }
}

static bool try_separator(ae_excerpt *sample, ae_text_file *file, char separator, verdict *found,
                          ae_error *error) {
    ae_excerpt_clear(sample);
    sample->separator = separator;
    *found = (verdict){0};
    if (!ae_delimited_read(file, separator, keep_row, sample, NULL, error))
        return false;
    find_width(sample);
    for (const ae_text_row *row = sample->rows; row < sample->rows + sample->count; row++) {
        found->regular += row->count == sample->width;
        for (size_t i = 0; row->count == sample->width && i < row->count; i++) {
            const bool text = found->regular > 1 && ae_cell_is_text(row->cells[i]);
            found->numbers += ae_cell_is_number(row->cells[i]);
            found->texts += text;
            found->unsplit += text && strpbrk(row->cells[i], ",;");
        }
    }
    return true;
}

/* Any text has spaces, so they must earn their place: as in "1,5 2,5", and not as in "a,Room 12". */
static bool beats(char separator, verdict new, char rival, verdict old) {
    if (separator != ' ')
        return !rival || (rival != '\t' && new.numbers > old.numbers &&new.regular >= old.regular);
    return new.numbers && (!rival || (rival == ',' && !new.unsplit &&new.numbers >= old.numbers) ||
                           (!new.texts &&old.texts &&new.regular >= old.regular));
}

bool ae_excerpt_read(ae_excerpt *sample, ae_text_file *file, char separator, ae_error *error) {
    verdict found, best = {0};
    char chosen = separator;
    for (const char *next = "\t;|, "; !separator && *next; next++)
        if (try_separator(sample, file, *next, &found, error) && sample->width > 1 &&
            (found.regular * 3 >= sample->count) && beats(*next, found, chosen, best)) {
            chosen = *next;
            best = found;
        }
    return try_separator(sample, file, (char)(chosen ? chosen : ','), &found, error);
}
