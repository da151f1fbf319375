#include "formats/dialect.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "formats/cell.h"
#include "formats/sample.h"

const char *ae_separator_name(char separator) {
    return separator == ','   ? "commas"
           : separator == ';' ? "semicolons"
           : separator == ' ' ? "spaces"
                              : "tabs";
}

typedef struct {
    const char *path;
    const ae_sample *sample;
    const ae_text_row *end;
    size_t columns;
} layout;

static bool fits(const layout *table, const ae_text_row *row) {
    return row->count >= table->columns && row->used <= table->columns;
}

static size_t count_cells(const ae_text_row *row, bool (*test)(const char *)) {
    size_t count = 0;
    for (size_t i = 0; i < row->used; i++)
        count += test(row->cells[i]);
    return count;
}

static bool is_filled(const char *text) {
    return *text != '\0';
}

/* A comment, or a title that a spreadsheet has padded to the table's width. */
static bool is_remark(const layout *table, const ae_text_row *row) {
    const size_t filled = count_cells(row, is_filled);
    return ae_cell_is_text(row->cells[0]) &&
           (strcmp(row->cells[0], "#") == 0 || (2 * filled <= table->columns && row->used < table->columns));
}

/* Whether a row's numbers count up by one, as years or pandas' column names do. Sets the first. */
static bool counts_up(const ae_text_row *row, double *first) {
    size_t count = 0;
    for (size_t i = 0; i < row->used; i++) {
        double value;
        if (!ae_cell_number(row->cells[i], AE_DECIMAL_POINT, &value))
            continue;
        *first = count ? *first : value;
        if (row->cells[i][strspn(row->cells[i], "0123456789")] || value != *first + (double)count++)
            return false;
    }
    return count > 1;
}

/* What speaks for and against a row being the header of those below it. */
typedef struct {
    size_t over_numbers; /* text above a column of numbers */
    size_t recurring;    /* text that its column holds again */
    size_t numbers, over_fractions;
} evidence;

static evidence weigh(const layout *table, const ae_text_row *top) {
    evidence found = {0};
    for (size_t column = 0; column < top->used; column++) {
        size_t numbers = 0, texts = 0, same = 0, fractions = 0;
        for (const ae_text_row *row = top + 1; row < table->end; row++) {
            const char *cell = column < row->used ? row->cells[column] : "";
            const bool number = ae_cell_is_number(cell);
            numbers += number;
            fractions += number && strpbrk(cell, ".,");
            texts += !number && !ae_cell_may_be_gap(cell);
            same += strcasecmp(cell, top->cells[column]) == 0;
        }
        const bool text = ae_cell_is_text(top->cells[column]), number = ae_cell_is_number(top->cells[column]);
        found.over_numbers += text && numbers > texts;
        found.recurring += text && same;
        found.numbers += number;
        found.over_fractions += number && numbers && fractions == numbers;
    }
    return found;
}

static const char *first_text(const ae_text_row *row) {
    for (size_t i = 0; i < row->used; i++)
        if (ae_cell_is_text(row->cells[i]))
            return row->cells[i];
    return row->cells[0];
}

static bool decide_header(const layout *table, const ae_text_row *top, bool *header, ae_error *error) {
    const evidence found = weigh(table, top);
    double first, below;
    const bool numbered = counts_up(top, &first) && top + 1 < table->end && !counts_up(top + 1, &below) &&
                          (first <= 1 || (first >= 1900 && first <= 2100));
    if (numbered && (found.over_fractions == found.numbers || found.numbers >= 5 || found.over_numbers ||
                     (first == 0 && found.numbers + 1 == top->used && !*top->cells[0])))
        *header = true;
    else if (!found.numbers)
        *header = found.over_numbers || (!found.recurring && count_cells(top, ae_cell_is_text));
    else if (found.over_numbers > found.numbers || (!found.over_numbers && !(numbered && first > 1)))
        *header = found.over_numbers;
    else
        return ae_fail(error, AE_BAD_INPUT,
                       "%s:%zu: this line could be a header or a row of values, given its '%.40s'; correct "
                       "it, or set data.header to yes or no",
                       table->path, top->line, first_text(top));
    return true;
}

/* R writes row names with no cell above them. */
static bool is_short_header(const layout *table, const ae_text_row *row, const ae_text_row *below) {
    return table->columns > 2 && row->count + 1 == table->columns &&
           count_cells(row, ae_cell_is_text) == row->count &&
           (ae_cell_is_text(below->cells[0]) || strcmp(below->cells[0], "1") == 0);
}

/* With no header below it, only a lone text or a comment can pass for a title. */
static bool check_title(const layout *table, const ae_text_row *row, const ae_text_row *below,
                        ae_error *error) {
    const char separator = table->sample->separator;
    const bool sentence =
        separator == ' ' || (separator == ',' && row->used < 3 && strchr(row->cells[0], ' '));
    const bool lone_name = separator == ',' && table->columns == 2 && row + 1 == below && row->count == 1 &&
                           !strpbrk(row->cells[0], " #") && !strchr(below->cells[0], '.') &&
                           !strchr(below->cells[1], '.') && !count_cells(below, ae_cell_is_text);
    if (ae_cell_is_text(row->cells[0]) && !lone_name && (row->used == 1 || sentence || *row->cells[0] == '#'))
        return true;
    return ae_fail(error, AE_BAD_INPUT, "%s:%zu: this line has %zu cells, and line %zu has %zu%s",
                   table->path, row->line, row->count, below->line, table->columns,
                   separator == ',' && row->count < table->columns
                       ? ". If numbers have decimal commas, quote them or separate cells by semicolons"
                       : "");
}

static bool find_start(const layout *table, ae_header_choice choice, ae_dialect *dialect, ae_error *error) {
    const ae_text_row *rows = table->sample->rows, *top = rows;
    while (top + 1 < table->end && (!fits(table, top) || is_remark(table, top)))
        top++;
    /* A title may happen to have as many words, or commas, as the table has columns. */
    while (choice != AE_HEADER_NO && top + 2 < table->end && fits(table, top + 1) &&
           !count_cells(top + 1, ae_cell_is_number) && weigh(table, top + 1).over_numbers > 1)
        top++;
    bool header = choice == AE_HEADER_YES;
    dialect->short_header = choice != AE_HEADER_NO && top > rows && is_short_header(table, top - 1, top) &&
                            !weigh(table, top).over_numbers;
    if (dialect->short_header)
        top--;
    else if (choice == AE_HEADER_AUTO && !decide_header(table, top, &header, error))
        return false;
    header = header || dialect->short_header;
    /* What looked like padded titles were rows with many gaps, if their column holds text anyway. */
    for (const bool named = ae_cell_is_text(top->cells[0]);
         !header && named && top > rows && fits(table, top - 1);)
        top--;
    for (const ae_text_row *row = rows; !header && row < top; row++)
        if (!check_title(table, row, top, error))
            return false;
    dialect->titles = top > rows;
    dialect->header_line = header ? top->line : 0;
    dialect->first_line = top->line + header;
    return true;
}

/* Separators at the end of every line make no column, unless a name stands above it. */
static size_t count_columns(const ae_sample *sample) {
    size_t columns = 0;
    for (const ae_text_row *row = sample->rows; row < sample->rows + sample->count; row++)
        if (row->count == sample->width)
            columns = ae_max(columns, row->used);
    return columns;
}

bool ae_dialect_find(const char *path, char separator, ae_header_choice header, ae_dialect *dialect,
                     ae_error *error) {
    ae_sample sample = {0};
    bool ok = ae_sample_read(&sample, path, separator, error) &&
              (sample.count || ae_fail(error, AE_BAD_INPUT, "%s holds no rows", path));
    if (ok) {
        const layout table = {path, &sample, sample.rows + sample.count, count_columns(&sample)};
        *dialect = (ae_dialect){.separator = sample.separator, .columns = table.columns};
        ok = find_start(&table, header, dialect, error);
    }
    ae_sample_clear(&sample);
    return ok;
}
