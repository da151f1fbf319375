#include "data/time_order.h"

#include <string.h>

#include "base/memory.h"
#include "data/texts.h"

enum { DATE_FIELDS = 3, FIELDS = 6 };

/* The column, with one order of a date's fields. */
typedef struct {
    size_t year, month, day; /* their places */
    bool is_impossible;
    double last;
    ae_time_reversals reversals;
} reading;

/* Gives the date's fields as they stand, and then the hour of 24, the minute and the second. */
static bool read_fields(const char *text, double fields[FIELDS]) {
    static const char *const BEFORE[FIELDS] = {"", "-/.", "-/.", " T", ":", ":"};
    const bool morning = strcasestr(text, " am"), afternoon = strcasestr(text, " pm");
    size_t count = 0;
    for (char *end; count < FIELDS && (!count || (*text && strchr(BEFORE[count], *text++))) && *text >= '0' &&
                    *text <= '9';
         text = end)
        fields[count++] = (double)strtol(text, &end, 10);
    if (morning || afternoon)
        fields[DATE_FIELDS] = fmod(fields[DATE_FIELDS], 12) + 12 * afternoon;
    return count >= DATE_FIELDS || (count == 2 && fields[0] > 31);
}

/* A number that rises with the time. */
static double time_of(reading *way, const double fields[FIELDS]) {
    way->is_impossible |= fields[way->month] > 12 || fields[way->day] > 31;
    const double days = (fields[way->year] * 13 + fields[way->month]) * 32 + fields[way->day];
    return ((days * 25 + fields[3]) * 60 + fields[4]) * 61 + fields[5];
}

static void add_time(reading *way, double time, size_t row) {
    if (time < way->last && !way->reversals.count++)
        way->reversals.first_row = row;
    way->last = time;
}

ae_time_reversals ae_find_time_reversals(const ae_view *view, size_t column) {
    reading ways[] = {{0, 1, 2, .last = NAN}, {2, 1, 0, .last = NAN}, {2, 0, 1, .last = NAN}};
    for (size_t row = 0; row < view->data->rows; row++) {
        const ae_phrase cell = ae_view_cell(view, row, column);
        double number = NAN, fields[FIELDS] = {0};
        const bool is_number = ae_cell_number(cell.text, view->decimal, &number);
        if (is_number || read_fields(cell.text, fields))
            for (reading *way = ways; way < ways + AE_COUNT(ways); way++)
                add_time(way, is_number ? number : time_of(way, fields), row);
    }
    const reading *kindest = NULL;
    for (const reading *way = ways; way < ways + AE_COUNT(ways); way++)
        if (!way->is_impossible && (!kindest || way->reversals.count < kindest->reversals.count))
            kindest = way;
    return kindest ? kindest->reversals : (ae_time_reversals){0};
}
