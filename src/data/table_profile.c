#include "data/table_profile.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

bool ae_table_profiler_open(ae_table_profiler *profiler, ae_table_profile *profile, size_t columns,
                            ae_error *error) {
    enum { WIDE = 10000 };
    const size_t bytes = columns > WIDE ? 32 : 1024;
    *profiler = (ae_table_profiler){.profile = profile};
    if (!(profiler->columns = ae_alloc(columns, sizeof *profiler->columns, error)) ||
        !(profiler->bitmaps = ae_alloc(columns, bytes, error)))
        return false;
    for (size_t i = 0; i < columns; i++)
        profiler->columns[i] = (ae_column_profiler){
            .profile = &profile->columns[i], .bitmap = profiler->bitmaps + i * bytes, .bitmap_bytes = bytes};
    profiler->count = columns;
    return true;
}

bool ae_table_profiler_finish(ae_table_profiler *profiler, json_t *notes) {
    json_t *texts = json_array();
    int failures = 0;
    for (size_t i = 0; i < profiler->count; i++)
        failures |= json_array_append_new(texts, ae_column_profiler_finish(&profiler->columns[i]));
    free(profiler->columns);
    free(profiler->bitmaps);
    return (json_object_set_new(notes, "texts", texts) | failures) == 0;
}

static void note_first(ae_cell_note *note, ae_cell cell) {
    if (!note->line)
        *note = ae_note_cell(cell.text, cell.line, cell.column);
}

bool ae_table_profiler_add_cell(ae_table_profiler *profiler, ae_cell cell, ae_error *error) {
    ae_table_profile *profile = profiler->profile;
    ae_cell_readings is;
    if (!ae_column_profiler_add(&profiler->columns[cell.column], cell, &is, error))
        return false;
    for (ae_decimal mark = 0; mark < AE_DECIMAL_COUNT; mark++)
        profile->needs[mark] += is.number[mark] && !is.number[!mark];
    /* A comma needs quotes, a zero in front may start a code, and R quotes its first column's row numbers. */
    profile->quotes_numbers |=
        cell.quoted && is.number[0] && !strchr(cell.text, ',') && cell.column && *cell.text != '0';
    if (is.marked && is.number[0] && is.number[1])
        note_first(&profile->ambiguous[!strchr(cell.text, '.')], cell);
    if (is.quantity[0] && is.quantity[1] &&
        strcspn(cell.text, ".,") < (size_t)(ae_cell_quantity(cell.text, AE_DECIMAL_POINT, NULL) - cell.text))
        note_first(&profile->ambiguous_quantity, cell);
    if (is.gap && ae_cell_is_error(cell.text)) {
        profile->errors++;
        note_first(&profile->first_error, cell);
    }
    if (!is.number[0] && !is.number[1] && !profile->long_cell_line && strpbrk(cell.text, "\r\n"))
        profile->long_cell_line = cell.line;
    return true;
}

static void note_total(ae_table_profile *profile, const ae_text_row *row) {
    static const char *const WORDS[] = {"total", "totals", "total:", "grand total", "sum"};
    size_t first = 0;
    while (!*row->cells[first])
        first++;
    profile->last_total.line = 0;
    for (size_t i = 0; i < AE_COUNT(WORDS); i++)
        if (strcasecmp(row->cells[first], WORDS[i]) == 0) {
            profile->totals++;
            profile->last_total = ae_note_cell(row->cells[first], row->line, first);
        }
}

bool ae_table_profiler_add(ae_table_profiler *profiler, const ae_text_row *row, ae_error *error) {
    ae_table_profile *profile = profiler->profile;
    for (size_t i = 0; i < profiler->count; i++)
        if (!ae_table_profiler_add_cell(
                profiler, (ae_cell){row->cells[i], profile->rows, row->line, i, row->quoted[i]}, error))
            return false;
    for (size_t i = 0; !profile->rows && i < ae_min(profiler->count, AE_FIRST_ROW_CELLS); i++)
        snprintf(profile->first_row[i].text, sizeof profile->first_row[i].text, "%s", row->cells[i]);
    profile->first_cell_recurs |= profile->rows && strcasecmp(profile->first_row[0].text, row->cells[0]) == 0;
    note_total(profile, row);
    profile->first_line = profile->rows ? profile->first_line : row->line;
    profile->last_line = row->line;
    profile->rows++;
    return true;
}

/* The cells were rounded after the sum was taken, or the sum was. */
static bool is_sum(const ae_column_profile *column, ae_decimal decimal, double value, size_t line) {
    const ae_number_profile *numbers = ae_column_numbers(column, decimal);
    const ae_extreme *outermost = value < 0 ? numbers->lowest : numbers->highest;
    const double rounding = pow(10, -(double)column->decimals) * sqrt((double)numbers->count),
                 slack = fmin(fmax(rounding, 0.5), 1e-3 * fabs(value)) + 1e-5 * fabs(value);
    return outermost->line == line && outermost->count == 1 && isfinite(value) &&
           fabs(numbers->sum - 2 * value) < slack;
}

/* Some of a row of totals may be means, or empty. One column alone matches too easily in a short table. */
size_t ae_table_profile_find_sums(const ae_table_profile *profile, size_t columns, ae_decimal decimal) {
    enum { FEWEST_ROWS = 5, MANY_ROWS = 20 };
    for (int last = 1; last >= 0 && profile->rows >= FEWEST_ROWS; last--) {
        const size_t line = last ? profile->last_line : profile->first_line;
        size_t sums = 0, candidates = 0;
        for (const ae_column_profile *column = profile->columns; column < profile->columns + columns;
             column++) {
            const ae_number_profile *numbers = ae_column_numbers(column, decimal);
            candidates += numbers->count >= FEWEST_ROWS;
            sums += numbers->count >= FEWEST_ROWS &&
                    is_sum(column, decimal, last ? numbers->last : numbers->first, line);
        }
        if (sums >= (profile->rows < MANY_ROWS ? 2 : 1) && 4 * sums >= candidates)
            return line;
    }
    return 0;
}
