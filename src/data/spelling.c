#include "data/spelling.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

static const char DIGITS[] = "0123456789";
enum { UNROUNDED_DIGITS = 12, MOST_PLACES = 24 };

static char mark_of(const ae_spelling *spelling) {
    return spelling->decimal == AE_DECIMAL_COMMA ? ',' : '.';
}

static int clamp(double value, int low, int high) {
    return (int)fmin(fmax(value, low), high);
}

/* ---- Reading ---- */

static void vote(ae_affixes *leader, const ae_affixes *own) {
    if (strcmp(leader->before, own->before) == 0 && strcmp(leader->after, own->after) == 0)
        leader->lead++;
    else if (leader->lead > 1)
        leader->lead--;
    else
        *leader = *own;
}

static size_t group_mark_bytes(const ae_spelling *spelling, const char *text) {
    const char *const marks[] = {spelling->decimal == AE_DECIMAL_COMMA ? "." : ",", "'", " ", "\u00A0",
                                 "\u202F"};
    for (size_t i = 0; i < AE_COUNT(marks); i++)
        if (strncmp(text, marks[i], strlen(marks[i])) == 0 && strspn(text + strlen(marks[i]), DIGITS) == 3)
            return strlen(marks[i]);
    return 0;
}

/* These two return where they stop. */
static const char *read_whole_part(ae_spelling *spelling, const char *text) {
    const size_t leading = strspn(text, DIGITS), mark = group_mark_bytes(spelling, text + leading);
    if (*text == '0' && leading > 1)
        spelling->padded_width = clamp((double)leading, spelling->padded_width, DBL_DIG);
    text += leading;
    spelling->ungrouped += leading > 3;
    spelling->grouped += mark > 0;
    if (mark)
        *(char *)mempcpy(spelling->group_mark, text, mark) = '\0';
    while (group_mark_bytes(spelling, text))
        text += group_mark_bytes(spelling, text) + 3;
    return text;
}

static const char *read_fraction(ae_spelling *spelling, const char *text) {
    text += *text == mark_of(spelling);
    double places = (double)strspn(text, DIGITS);
    text += (size_t)places;
    if ((*text == 'e' || *text == 'E') && strspn(text + 1 + (text[1] == '-' || text[1] == '+'), DIGITS)) {
        char *end;
        spelling->exponents++;
        spelling->exponent_letter = *text;
        spelling->mantissa_places = clamp(places, spelling->mantissa_places, DBL_DIG - 1);
        places -= (double)strtol(text + 1, &end, 10);
        text = end;
    }
    spelling->places = clamp(places + (strchr(text, '%') ? 2 : 0), spelling->places, MOST_PLACES);
    return text;
}

void ae_spelling_add(ae_spelling *spelling, const char *cell) {
    double truth;
    spelling->cells++;
    if (ae_cell_truth(cell, &truth)) {
        spelling->truths++;
        snprintf(spelling->truth, sizeof spelling->truth, "%s", cell);
        return;
    }
    const char *start = cell + strcspn(cell, "0123456789.,"),
               *end = read_fraction(spelling, read_whole_part(spelling, start));
    ae_affixes own = {.lead = 1};
    if ((size_t)(start - cell) >= sizeof own.before || strlen(end) >= sizeof own.after)
        return;
    memcpy(own.before, cell, (size_t)(start - cell));
    memcpy(own.after, end, strlen(end));
    vote(&spelling->affixes[strpbrk(own.before, "-(") || strstr(own.before, "\u2212")], &own);
}

/* ---- Writing ---- */

static void remove_text(char *text, const char *part) {
    char *found = strstr(text, part);
    if (found)
        memmove(found, found + strlen(part), strlen(found + strlen(part)) + 1);
}

/* Where no cell has the sign, those with the other sign serve. */
static ae_affixes affixes_for(const ae_spelling *spelling, bool negative) {
    static const char *const SIGNS[] = {"+", "-", "\u2212", "("};
    if (spelling->affixes[negative].lead)
        return spelling->affixes[negative];
    ae_affixes own = spelling->affixes[!negative];
    if (!own.lead && spelling->column->unit)
        snprintf(own.after, sizeof own.after, " %s", spelling->column->unit);
    for (size_t i = 0; i < AE_COUNT(SIGNS); i++)
        remove_text(own.before, SIGNS[i]);
    remove_text(own.after, ")");
    if (negative) {
        memmove(own.before + 1, own.before, sizeof own.before - 2);
        *own.before = '-';
    }
    return own;
}

/* Gives the digits that printf wrote the column's marks, whatever the caller's locale. */
static ae_phrase set_marks(const ae_spelling *spelling, const char *digits) {
    const size_t whole = strspn(digits, DIGITS);
    const bool groups = spelling->grouped > spelling->ungrouped;
    ae_phrase marked = {""};
    char *next = marked.text;
    for (size_t i = whole; !groups && !strchr(digits, 'e') && i < (size_t)spelling->padded_width; i++)
        *next++ = '0';
    for (size_t i = 0; digits[i]; i++) {
        if (groups && i && i < whole && (whole - i) % 3 == 0)
            next = stpcpy(next, spelling->group_mark);
        *next++ = (char)(digits[i] == '.' || digits[i] == ','                   ? mark_of(spelling)
                         : digits[i] == 'e' && spelling->exponent_letter == 'E' ? 'E'
                                                                                : digits[i]);
    }
    return marked;
}

/* `format` is printf's letter. With 'f', the precision counts the places of the value, and not of a
 * percentage. */
static ae_phrase write_number(const ae_spelling *spelling, double value, char format, int precision) {
    const ae_affixes affixes = affixes_for(spelling, value < 0);
    const bool percent = strchr(affixes.after, '%');
    const double size = fabs(value) * (percent ? 100 : 1);
    char digits[44];
    if (format == 'f')
        snprintf(digits, sizeof digits, "%.*f", clamp(precision - 2 * percent, 0, MOST_PLACES), size);
    else
        snprintf(digits, sizeof digits, format == 'e' ? "%.*e" : "%.*g", precision, size);
    ae_phrase cell;
    snprintf(cell.text, sizeof cell.text, "%s%.56s%s", affixes.before, set_marks(spelling, digits).text,
             affixes.after);
    return cell;
}

static double read_back(const ae_spelling *spelling, const char *cell) {
    double value = NAN;
    if (!ae_cell_number(cell, spelling->decimal, &value))
        ae_cell_quantity(cell, spelling->decimal, &value);
    return value;
}

static ae_phrase write_truth(const char *sample, bool value) {
    ae_phrase cell = value ? (ae_phrase){"true"} : (ae_phrase){"false"};
    for (size_t i = 0; cell.text[i]; i++)
        cell.text[i] = (char)(isupper((unsigned char)sample[i > 0]) ? toupper(cell.text[i]) : cell.text[i]);
    return cell;
}

static bool has_places(double value, int places) {
    const double shifted = value * pow(10, places);
    return fabs(shifted - round(shifted)) <= 1e-13 * fabs(shifted);
}

/* Those of the cells, unless they are too few or too coarse to show them. The ends of the training range then
 * do, with between three and six digits of its width. */
static int usual_places(const ae_spelling *spelling) {
    const ae_column *column = spelling->column;
    const double width = column->highest - column->lowest;
    if (column->kind != AE_FRACTIONS || width == 0 ||
        (spelling->places && pow(10, -spelling->places) <= width))
        return spelling->places;
    const double first_digit = -floor(log10(width));
    int places = clamp(first_digit + 2, 1, MOST_PLACES);
    while (places < clamp(first_digit + 5, 1, MOST_PLACES) &&
           !(has_places(column->lowest, places) && has_places(column->highest, places)))
        places++;
    return places;
}

static bool can_stand_for(const ae_column *column, double rounded, double value) {
    return rounded == value || (column->kind != AE_TWO_VALUES && ae_column_clamp(column, rounded) == rounded);
}

static ae_phrase write_rounded(const ae_spelling *spelling, double value) {
    const ae_column *column = spelling->column;
    const double size = fmax(fabs(column->lowest), fabs(column->highest));
    const bool scientific = 2 * spelling->exponents > spelling->cells;
    if (!scientific && (size >= 1e15 || size < 1e-12) && value != 0)
        return write_number(spelling, value, 'g', UNROUNDED_DIGITS);
    const int most = scientific ? DBL_DIG - 1 : clamp(DBL_DIG - ceil(log10(fabs(value))), 0, MOST_PLACES);
    for (int places = clamp(scientific ? spelling->mantissa_places : usual_places(spelling), 0, most);;
         places++) {
        const ae_phrase cell = write_number(spelling, value, scientific ? 'e' : 'f', places);
        const double rounded = read_back(spelling, cell.text);
        if (places == most || can_stand_for(column, rounded, value))
            return rounded == 0 ? write_number(spelling, 0, scientific ? 'e' : 'f', places) : cell;
    }
}

ae_phrase ae_spell(const ae_spelling *spelling, double value, bool rounds) {
    if (2 * spelling->truths > spelling->cells && (value == 0 || value == 1))
        return write_truth(spelling->truth, value == 1);
    return rounds && spelling->column->kind != AE_UNMEASURED
               ? write_rounded(spelling, value)
               : write_number(spelling, value, 'g', UNROUNDED_DIGITS);
}
