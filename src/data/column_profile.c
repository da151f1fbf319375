#include "data/column_profile.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/unicode.h"
#include "spec/limits.h"

ae_cell_note ae_note_cell(const char *text, size_t line, size_t column) {
    ae_cell_note note = {line, column, ""};
    size_t length = strnlen(text, sizeof note.text - 1);
    while (length && (text[length] & 0xC0) == 0x80) /* which would cut a character in two */
        length--;
    memcpy(note.text, text, length);
    const bool printable = ae_is_utf8(note.text);
    for (size_t i = 0; !printable && i < length; i++)
        note.text[i] = (char)(note.text[i] & 0x80 ? '?' : note.text[i]);
    return note;
}

/* `side` is 1 for the highest values, and -1 for the lowest. A value that is among them in the end has been
 * so since it first came, so its count is exact. */
static void note_extreme(ae_extreme *list, double side, double value, size_t line) {
    size_t place = AE_EXTREMES;
    while (place && (!list[place - 1].count || side * value >= side * list[place - 1].value))
        place--;
    if (place == AE_EXTREMES)
        return;
    if (!list[place].count || list[place].value != value) {
        memmove(list + place + 1, list + place, (AE_EXTREMES - 1 - place) * sizeof *list);
        list[place] = (ae_extreme){value, 0, line};
    }
    list[place].count++;
}

/* A year and a month, and perhaps a day, hours, minutes and seconds, with two digits each. */
static bool is_calendar_day(double value) {
    long long digits = value > 190000 && value < 2.1e13 ? (long long)value : 0;
    while (digits >= 100000000)
        digits /= 100;
    const long long day = digits >= 1000000 ? digits % 100 : 1,
                    months = digits >= 1000000 ? digits / 100 : digits;
    return months > 190000 && months < 210000 && months % 100 >= 1 && months % 100 <= 12 && day >= 1 &&
           day <= 31;
}

static void note_number(ae_number_profile *numbers, double value, size_t line) {
    const double step = value - numbers->last;
    if (numbers->count++) {
        numbers->rises += step > 0;
        numbers->falls += step < 0;
        numbers->even_steps += fabs(step - numbers->step) < 0.01 * fabs(step);
        numbers->step = step;
    } else {
        numbers->first = value;
    }
    numbers->last = value;
    numbers->sum += value;
    numbers->fractions += fabs(value) < 0x1p52 && value != (double)(long long)value;
    numbers->calendar_days += is_calendar_day(value);
    note_extreme(numbers->lowest, -1, value, line);
    note_extreme(numbers->highest, 1, value, line);
}

/* Linear counting: the share of the bits that stay clear tells how many different hashes there were. */
static void count_distinct(ae_column_profiler *profiler, double value) {
    uint64_t hash;
    memcpy(&hash, &value, sizeof hash);
    for (int round = 0; round < 2; round++)
        hash = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15;
    const size_t bit = (hash >> 32) * (8 * profiler->bitmap_bytes) >> 32;
    profiler->bitmap[bit / 8] |= (uint8_t)(1U << bit % 8);
}

static size_t estimate_distinct(const ae_column_profiler *profiler) {
    const ae_number_profile *numbers = profiler->profile->numbers;
    const size_t bits = 8 * profiler->bitmap_bytes, most = ae_max(numbers[0].count, numbers[1].count);
    size_t clear = bits;
    for (size_t i = 0; i < profiler->bitmap_bytes; i++)
        clear -= (size_t)__builtin_popcount(profiler->bitmap[i]);
    return clear ? ae_min((size_t)llround((double)bits * log((double)bits / (double)clear)), most) : most;
}

static void note_counter(ae_column_profile *profile, double value, size_t row) {
    profile->counted +=
        profile->counted == row && value == floor(value) && (!row || value - profile->numbers->last == 1);
}

void ae_column_profiler_add_number(ae_column_profiler *profiler, double value, size_t row) {
    ae_column_profile *profile = profiler->profile;
    if (isnan(value)) {
        profile->gaps++;
        return;
    }
    if (profile->counted == row)
        note_counter(profile, value, row);
    note_number(profile->numbers, value, row + 1);
    count_distinct(profiler, value);
}

static bool count_text(ae_column_profiler *profiler, ae_cell cell, bool gap, ae_error *error) {
    ae_string_table *texts = &profiler->texts;
    const size_t known = texts->count, distinct = profiler->profile->distinct_texts;
    if (gap ? known - distinct > AE_MAX_CATEGORIES : distinct > AE_MAX_CATEGORIES)
        return true;
    texts->ignores_case = true;
    const size_t index = ae_string_table_intern(texts, cell.text, strlen(cell.text), error);
    if (index == known) {
        ae_text_count *counts = known & (known - 1)
                                    ? profiler->counts
                                    : ae_resize(profiler->counts, 2 * known + 1, sizeof *counts, error);
        if (!counts) {
            ae_string_table_clear(texts);
            return false;
        }
        profiler->counts = counts;
        counts[index] = (ae_text_count){.line = cell.line};
        profiler->profile->distinct_texts += !gap;
    }
    if (index == AE_NO_STRING)
        return false;
    profiler->counts[index].count++;
    profiler->counts[index].quoted += cell.quoted;
    return true;
}

static void note_quantity(ae_column_profile *profile, const char *text, ae_cell_readings *readings) {
    const char *unit = NULL;
    for (ae_decimal mark = 0; mark < AE_DECIMAL_COUNT; mark++) {
        const char *own = ae_cell_quantity(text, mark, NULL);
        readings->quantity[mark] = own != NULL;
        unit = own ? own : unit;
    }
    if (!unit)
        return;
    const size_t place = profile->quantities++ && !ae_units_match(unit, profile->units[0]);
    if (!*profile->units[place])
        snprintf(profile->units[place], sizeof profile->units[place], "%s", unit);
}

static void note_spelling(ae_column_profile *profile, const char *text) {
    static const char DIGITS[] = "0123456789";
    const char *mark = text + strlen(text);
    while (mark > text && *mark != '.' && *mark != ',')
        mark--;
    if (*mark == '.' || *mark == ',')
        profile->decimals = ae_max(profile->decimals, strspn(mark + 1, DIGITS));
    profile->padded += text[0] == '0' && text[1] && !text[strspn(text, DIGITS)];
}

static void note_numbers(ae_column_profiler *profiler, ae_cell cell, ae_cell_readings *readings) {
    ae_column_profile *profile = profiler->profile;
    if (readings->marked && !profile->marked)
        profile->numbers[AE_DECIMAL_COMMA] = profile->numbers[AE_DECIMAL_POINT];
    profile->marked |= readings->marked;
    double value = NAN;
    for (ae_decimal mark = 0; mark < AE_DECIMAL_COUNT; mark++) {
        readings->number[mark] =
            readings->marked || !mark ? ae_cell_number(cell.text, mark, &value) : readings->number[0];
        if (readings->number[mark] && !mark && !readings->marked)
            note_counter(profile, value, cell.row);
        if (readings->number[mark] && (profile->marked || !mark))
            note_number(&profile->numbers[mark], value, cell.line);
        if (!readings->number[mark] && !profile->first_text[mark].line)
            profile->first_text[mark] = ae_note_cell(cell.text, cell.line, cell.column);
    }
    if (isnan(value))
        return;
    count_distinct(profiler, value);
    note_spelling(profile, cell.text);
}

bool ae_column_profiler_add(ae_column_profiler *profiler, ae_cell cell, ae_cell_readings *readings,
                            ae_error *error) {
    ae_column_profile *profile = profiler->profile;
    *readings = (ae_cell_readings){.marked = strpbrk(cell.text, ".,"), .gap = ae_cell_may_be_gap(cell.text)};
    profile->text_bytes += strlen(cell.text);
    if (readings->gap) {
        profile->gaps++;
        return !*cell.text || count_text(profiler, cell, true, error);
    }
    note_numbers(profiler, cell, readings);
    const bool text = !readings->number[0] && !readings->number[1];
    if (text) {
        profile->texts++;
        const bool date = ae_cell_is_date(cell.text);
        profile->dates += date;
        profile->worded_dates += !date && ae_cell_has_date(cell.text);
        note_quantity(profile, cell.text, readings);
    }
    const bool *valid = text ? readings->quantity : readings->number;
    for (ae_decimal mark = 0; mark < AE_DECIMAL_COUNT; mark++)
        profile->needs[mark] += valid[mark] && !valid[!mark];
    return !text || count_text(profiler, cell, false, error);
}

json_t *ae_column_profiler_finish(ae_column_profiler *profiler) {
    enum { LISTED = 32, LONGEST = 200 };
    json_t *list = profiler->texts.count ? json_array() : json_null();
    for (size_t i = 0; i < profiler->texts.count; i++) {
        const char *text = ae_string_table_text(&profiler->texts, i);
        const ae_text_count *own = &profiler->counts[i];
        if ((i < LISTED && strlen(text) <= LONGEST) || ae_cell_may_be_gap(text))
            json_array_append_new(list, json_pack("[sIII]", text, (json_int_t)own->count,
                                                  (json_int_t)own->quoted, (json_int_t)own->line));
    }
    profiler->profile->distinct_numbers = estimate_distinct(profiler);
    ae_string_table_clear(&profiler->texts);
    free(profiler->counts);
    return list;
}
