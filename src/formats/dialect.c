#include "formats/dialect.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "formats/cell.h"
#include "formats/excerpt.h"

const char *ae_separator_name(char separator) {
    return separator == ','   ? "commas"
           : separator == ';' ? "semicolons"
           : separator == '|' ? "pipes"
           : separator == ' ' ? "spaces"
                              : "tabs";
}

typedef struct {
    const char *path;
    const ae_excerpt *excerpt;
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

static bool has_mark(const char *text) {
    return ae_cell_is_number(text) && strpbrk(text, ".,");
}

/* A comment, or a title that a spreadsheet has padded to the table's width. */
static bool is_remark(const layout *table, const ae_text_row *row) {
    const size_t filled = count_cells(row, is_filled);
    return ae_cell_is_text(row->cells[0]) &&
           (strcmp(row->cells[0], "#") == 0 || (2 * filled <= table->columns && row->used < table->columns));
}

/* How a row's numbers run. Years, wavelengths and pandas' column names all rise. */
typedef struct {
    bool rises, evenly;
    double first, step;
} series;

static series follow(const ae_text_row *row) {
    series found = {true, true, NAN, NAN};
    double last = NAN, value;
    for (size_t i = 0; i < row->used; i++) {
        if (!ae_cell_number(row->cells[i], AE_DECIMAL_POINT, &value) &&
            !ae_cell_number(row->cells[i], AE_DECIMAL_COMMA, &value))
            continue;
        found.first = isnan(last) ? value : found.first;
        found.step = isnan(found.step) ? value - last : found.step;
        found.rises &= !(value <= last);
        found.evenly &= !(value - last < found.step || value - last > found.step);
        last = value;
    }
    return found;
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

typedef enum { VALUES, DOUBTFUL, NAMES } reading;

static bool others_run_alike(const layout *table, const ae_text_row *top, bool evenly) {
    for (const ae_text_row *row = top + 1; row < table->end; row++)
        if (follow(row).rises && (!evenly || follow(row).evenly))
            return true;
    return false;
}

static bool is_year(double value) {
    return value >= 1900 && value <= 2100;
}

/* Numbers can be names only if they run as no other row's do. */
static reading read_numbers(const layout *table, const ae_text_row *top, evidence found) {
    const series own = follow(top);
    const bool whole = !count_cells(top, has_mark), over_fractions = whole && found.over_fractions;
    if (!own.rises || top + 1 == table->end)
        return VALUES;
    const bool counts = whole && own.evenly && (own.step == 1 || table->columns == 1);
    const bool even = own.evenly && found.numbers > 2 && !others_run_alike(table, top, true);
    /* pandas counts its columns from 0, and leaves its index unnamed. */
    if (counts && own.first == 0 && !*top->cells[0] && found.numbers + 1 == top->used && *top[1].cells[0])
        return NAMES;
    if (counts && own.first == 0 && over_fractions)
        return found.numbers > 2 ? NAMES : DOUBTFUL;
    if (counts && even && (found.numbers >= 5 || found.over_numbers))
        return NAMES;
    const bool years =
        whole && own.evenly && own.step <= 10 && is_year(own.first) && !is_year(follow(top + 1).first);
    return years || (even && (own.first != 1 || over_fractions)) ||
                   (found.numbers > 7 && !others_run_alike(table, top, false))
               ? DOUBTFUL
               : VALUES;
}

static bool decide_header(const layout *table, const ae_text_row *top, bool *header, ae_error *error) {
    const evidence found = weigh(table, top);
    const reading numbers = found.numbers ? read_numbers(table, top, found) : VALUES;
    *header = numbers == NAMES || found.over_numbers > found.numbers ||
              (!found.numbers && !found.recurring && count_cells(top, ae_cell_is_text));
    return *header || (numbers == VALUES && !found.over_numbers) ||
           ae_fail(error, AE_BAD_INPUT,
                   "%s:%zu: this line could be a header or a row of values, given its '%.40s'; correct it, "
                   "or set "
                   "data.header to yes or no",
                   table->path, top->line, first_text(top));
}

static bool names_rows(const layout *table, const ae_text_row *first) {
    for (const ae_text_row *row = first; row < table->end; row++) {
        const char *name = row->cells[0];
        if (!ae_cell_is_text(name) &&
            (name[strspn(name, "0123456789")] || (row > first && strcmp(name, row[-1].cells[0]) == 0)))
            return false;
    }
    return table->excerpt->separator != ',' || ae_cell_is_text(first->cells[0]) ||
           strcmp(first->cells[0], "1") == 0;
}

/* Whether a line of text that does not fit the rows below it is their header all the same. R writes no name
 * above its row names, NumPy starts with a "#", and a spreadsheet may have names for only some columns. */
static bool is_odd_header(const layout *table, const ae_text_row *row, const ae_text_row *below, int *shift) {
    const size_t texts = count_cells(row, ae_cell_is_text);
    const bool comment = strcmp(row->cells[0], "#") == 0;
    if (texts < 2 || texts < count_cells(row, is_filled) || !count_cells(below, ae_cell_is_number) ||
        weigh(table, below).over_numbers)
        return false;
    if (comment && row->count == table->columns + 1)
        *shift = 1;
    else if (!comment && row->count + 1 == table->columns && names_rows(table, below))
        *shift = -1;
    return *shift || (!comment && fits(table, row) && !ae_cell_is_text(below->cells[0]));
}

/* With no header below it, only a lone text or a comment can pass for a title. */
static bool check_title(const layout *table, const ae_text_row *row, const ae_text_row *below,
                        ae_error *error) {
    const char separator = table->excerpt->separator;
    const bool sentence =
        separator == ' ' || (separator == ',' && row->used < 3 && strchr(row->cells[0], ' '));
    const bool lone_name = separator == ',' && table->columns == 2 && row + 1 == below && row->count == 1 &&
                           below->count > 1 && !strpbrk(row->cells[0], " #") &&
                           !strchr(below->cells[0], '.') && !strchr(below->cells[1], '.') &&
                           !count_cells(below, ae_cell_is_text);
    if (ae_cell_is_text(row->cells[0]) && !lone_name && (row->used == 1 || sentence || *row->cells[0] == '#'))
        return true;
    return ae_fail(error, AE_BAD_INPUT, "%s:%zu: this line has %zu cells, and line %zu has %zu%s",
                   table->path, row->line, row->count, below->line, table->columns,
                   separator == ',' && row->count < table->columns
                       ? ". If numbers have decimal commas, quote them or separate cells by semicolons"
                       : "");
}

static const ae_text_row *skip_titles(const layout *table, bool may_have_header) {
    const ae_text_row *top = table->excerpt->rows;
    while (top + 1 < table->end && (!fits(table, top) || is_remark(table, top)))
        top++;
    /* Above a clear header, a title may also have several cells, or as many words as the table has columns.
     */
    for (const ae_text_row *row = top;
         may_have_header && row + 2 < table->end && !count_cells(row, ae_cell_is_number) &&
         (row->used < table->columns || table->excerpt->separator == ' ');
         row++)
        if (fits(table, row + 1) && row[1].used == table->columns &&
            !count_cells(row + 1, ae_cell_is_number) &&
            2 * weigh(table, row + 1).over_numbers > table->columns)
            top = row + 1;
    return top;
}

static bool find_start(const layout *table, ae_header_choice choice, ae_dialect *dialect, ae_error *error) {
    const ae_text_row *rows = table->excerpt->rows, *top = skip_titles(table, choice != AE_HEADER_NO);
    bool header = choice == AE_HEADER_YES;
    if (choice != AE_HEADER_NO && top > rows && is_odd_header(table, top - 1, top, &dialect->header_shift)) {
        header = true;
        top--;
    } else if (choice == AE_HEADER_AUTO && !decide_header(table, top, &header, error)) {
        return false;
    }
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
static size_t count_columns(const ae_excerpt *excerpt) {
    size_t columns = 0;
    for (const ae_text_row *row = excerpt->rows; row < excerpt->rows + excerpt->count; row++)
        if (row->count == excerpt->width)
            columns = ae_max(columns, row->used);
    return columns;
}

bool ae_dialect_find(ae_text_file *file, char separator, ae_header_choice header, ae_dialect *dialect,
                     ae_error *error) {
    ae_excerpt excerpt = {0};
    bool ok = ae_excerpt_read(&excerpt, file, separator, error) &&
              (excerpt.count || ae_fail(error, AE_BAD_INPUT, "%s holds no rows", file->path));
    if (ok) {
        const layout table = {file->path, &excerpt, excerpt.rows + excerpt.count, count_columns(&excerpt)};
        *dialect =
            (ae_dialect){.separator = excerpt.separator, .columns = table.columns, .cells = excerpt.width};
        ok = find_start(&table, header, dialect, error);
    }
    ae_excerpt_clear(&excerpt);
    return ok;
}
