#include "data/table_profile.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"

ae_cell_note ae_note_cell(const ae_text_row *row, size_t column) {
    ae_cell_note note = {row->line, column, ""};
    snprintf(note.text, sizeof note.text, "%s", row->cells[column]);
    return note;
}

bool ae_table_profiler_open(ae_table_profiler *profiler, ae_table_profile *profile, size_t columns,
                            ae_error *error) {
    *profiler = (ae_table_profiler){profile, columns, ae_alloc(columns, sizeof *profiler->seen, error)};
    return profiler->seen != NULL;
}

void ae_table_profiler_close(ae_table_profiler *profiler) {
    for (size_t i = 0; profiler->seen && i < profiler->columns; i++)
        ae_string_table_clear(&profiler->seen[i]);
    free(profiler->seen);
}

static bool note_text(ae_table_profiler *profiler, size_t index, const char *text, size_t line,
                      ae_error *error) {
    ae_column_profile *column = &profiler->profile->columns[index];
    if (!profiler->profile->long_cell_line && strpbrk(text, "\r\n"))
        profiler->profile->long_cell_line = line;
    column->dates += ae_cell_is_date(text);
    if (column->distinct > AE_FEW_VALUES)
        return true;
    ae_string_table *seen = &profiler->seen[index];
    seen->ignores_case = true;
    const bool ok = ae_string_table_intern(seen, text, strlen(text), error) != AE_NO_STRING;
    column->distinct = seen->count;
    return ok;
}

static bool note_cell(ae_table_profiler *profiler, const ae_text_row *row, size_t index, ae_error *error) {
    ae_table_profile *profile = profiler->profile;
    ae_column_profile *column = &profile->columns[index];
    const char *text = row->cells[index];
    column->text_bytes += strlen(text);
    if (ae_cell_may_be_gap(text)) {
        column->gaps++;
        return true;
    }
    const bool marked = strpbrk(text, ".,"), point = ae_cell_number(text, AE_DECIMAL_POINT, NULL);
    const bool number[] = {point, marked ? ae_cell_number(text, AE_DECIMAL_COMMA, NULL) : point};
    for (ae_decimal mark = 0; mark < AE_DECIMAL_COUNT; mark++) {
        column->numbers[mark] += number[mark];
        profile->needs[mark] += number[mark] && !number[!mark];
        if (!number[mark] && !column->first_text[mark].line)
            column->first_text[mark] = ae_note_cell(row, index);
    }
    ae_cell_note *ambiguous =
        marked && number[0] && number[1] ? &profile->ambiguous[!strchr(text, '.')] : NULL;
    if (ambiguous && !ambiguous->line)
        *ambiguous = ae_note_cell(row, index);
    column->marked |= marked;
    double value;
    if (column->rises == profile->rows && !marked && ae_cell_number(text, AE_DECIMAL_POINT, &value)) {
        column->rises += !profile->rows || value == column->last_number + 1;
        column->last_number = value;
    }
    return number[0] || number[1] || note_text(profiler, index, text, row->line, error);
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
            profile->last_total = ae_note_cell(row, first);
        }
}

bool ae_table_profiler_add(ae_table_profiler *profiler, const ae_text_row *row, ae_error *error) {
    ae_table_profile *profile = profiler->profile;
    for (size_t i = 0; i < profiler->columns; i++)
        if (!note_cell(profiler, row, i, error))
            return false;
    for (size_t i = 0; !profile->rows && i < ae_min(profiler->columns, AE_FIRST_ROW_CELLS); i++)
        snprintf(profile->first_row[i].text, sizeof profile->first_row[i].text, "%s", row->cells[i]);
    profile->first_cell_recurs |= profile->rows && strcasecmp(profile->first_row[0].text, row->cells[0]) == 0;
    note_total(profile, row);
    profile->last_line = row->line;
    profile->rows++;
    return true;
}
