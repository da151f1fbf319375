#include "data/guess.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "base/memory.h"
#include "data/columns.h"

enum { FEWEST_COUNTED = 8, FEWEST_TIMED = 20, HANDFUL = 20 };

typedef struct {
    const ae_contents *contents;
    const ae_content *content;
    size_t position;
    const char *name, *word; /* the word is the last of the name */
    bool numeric;            /* it holds numbers alone */
    double lowest, highest;
} subject;

static ae_guess guess(ae_role role, const char *format, ...) AE_PRINTF(2);
static ae_guess guess(ae_role role, const char *format, ...) {
    ae_guess made = {.role = role};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.reason, sizeof made.reason, format, arguments);
    va_end(arguments);
    return made;
}

static const ae_guess NONE = {.role = AE_NUMBER};

/* ---- Names ---- */

static bool is_one_of(const char *name, const char *const *words) {
    for (; *words; words++)
        if (strcasecmp(name, *words) == 0)
            return true;
    return false;
}

#define IS_ONE_OF(name, ...) is_one_of(name, (const char *const[]){__VA_ARGS__, NULL})

static bool starts_word(const char *name, const char *letter) {
    return letter == name || strchr(" _-.(", letter[-1]) ||
           (islower((unsigned char)letter[-1]) && isupper((unsigned char)*letter));
}

/* "id" in customer_id, "Customer ID" and customerId. */
static const char *last_word(const char *name) {
    const char *word = name + strlen(name);
    while (!starts_word(name, word))
        word--;
    return word;
}

static bool has_word(const char *name, const char *const *words) {
    for (; *words; words++)
        for (const char *at = name; (at = strcasestr(at, *words)); at++) {
            const char *end = at + strlen(*words);
            if (starts_word(name, at) && (!isalpha((unsigned char)*end) || starts_word(name, end)))
                return true;
        }
    return false;
}

#define HAS_WORD(name, ...) has_word(name, (const char *const[]){__VA_ARGS__, NULL})

/* ---- Each of these knows one role ---- */

static size_t count_distinct(const ae_content *content) {
    return content->distinct_texts + content->profile->distinct_numbers;
}

static bool repeats(const ae_content *content) {
    return count_distinct(content) <= ae_min(AE_MAX_CATEGORIES * 9 / 10, ae_max(content->known / 2, 3));
}

/* An anomaly in degrees is a measurement, and one of 0 or 1 is a label. */
static ae_guess guess_label(const subject *column) {
    const ae_content *content = column->content;
    const bool discrete =
        column->numeric ? content->whole && content->value_count <= 3 : content->holds == AE_HOLDS_CATEGORIES;
    const bool surely = IS_ONE_OF(column->word, "label", "labels") ||
                        (discrete && HAS_WORD(column->name, "anomaly", "anomalous", "outlier", "fraud",
                                              "isanomaly", "isoutlier", "isfraud"));
    if (!surely && !IS_ONE_OF(column->name, "class", "target", "species", "outcome", "diagnosis"))
        return NONE;
    ae_guess label = guess(AE_LABEL, "its name suggests a label");
    label.is_fillable = !surely && 50 * content->profile->gaps > column->contents->profile->rows;
    return label;
}

static bool counts_rows(const subject *column) {
    const size_t rows = column->contents->profile->rows;
    return column->content->profile->counted == rows && rows >= FEWEST_COUNTED;
}

static ae_guess guess_identifier(const subject *column) {
    const ae_content *content = column->content;
    const bool measured = column->numeric && !content->whole;
    if (!measured && content->holds != AE_HOLDS_CATEGORIES &&
        (IS_ONE_OF(column->word, "id", "uuid", "guid") ||
         IS_ONE_OF(column->name, "index", "key", "name", "file", "filename")))
        return guess(AE_IDENTIFIER, "its name suggests an identifier");
    return counts_rows(column) ? guess(AE_IDENTIFIER, "it counts the rows") : NONE;
}

/* Gives the unit in which all values are times since 1970 that lie between two years, or NULL. */
static const char *unix_unit(const subject *column, double first_year, double last_year) {
    static const char *const UNITS[] = {"seconds", "milliseconds", "microseconds", "nanoseconds"};
    double year = 365.25 * 86400;
    for (size_t i = 0; i < AE_COUNT(UNITS); i++, year *= 1000)
        if (column->lowest >= (first_year - 1970) * year && column->highest <= (last_year - 1970) * year)
            return UNITS[i];
    return NULL;
}

static ae_guess guess_numeric_time(const subject *column) {
    const ae_content *content = column->content;
    const ae_number_profile *numbers = content->numbers;
    const bool named =
        HAS_WORD(column->name, "time", "date", "datetime", "timestamp", "epoch", "ts", "clock", "stamp") ||
        IS_ONE_OF(column->word, "at", "created", "updated") || strcmp(column->name, "t") == 0 ||
        IS_ONE_OF(column->name, "day", "seconds", "elapsed");
    /* A clock may be set back now and then, or start again for each of a few series. */
    const size_t steps = numbers->rises + numbers->falls;
    const bool runs = steps >= FEWEST_COUNTED && 20 * ae_min(numbers->rises, numbers->falls) <= steps;
    const char *unit = named || runs                         ? unix_unit(column, 1980, 2100)
                       : content->whole && !repeats(content) ? unix_unit(column, 2010, 2032)
                                                             : NULL;
    if (unit)
        return guess(AE_TIME, "it holds Unix times, in %s", unit);
    if (content->whole && numbers->calendar_days == content->known &&
        (named || runs || content->known >= FEWEST_TIMED))
        return guess(AE_TIME, "it holds dates, written as %.0f", column->lowest);
    if (named && column->lowest >= 30000 && column->highest < 60000 &&
        HAS_WORD(column->name, "date", "datetime"))
        return guess(AE_TIME, "it holds a spreadsheet's day numbers");
    if (runs && (named || (steps >= FEWEST_TIMED && 100 * ae_min(numbers->rises, numbers->falls) < steps &&
                           10 * numbers->even_steps >= 8 * numbers->count && !counts_rows(column))))
        return guess(AE_TIME, "it runs like a clock");
    const bool years = HAS_WORD(column->name, "year", "yr", "yyyy")
                           ? column->lowest >= 1500 && column->highest <= 2200
                           : column->lowest >= 1900 && column->highest >= 1990 && column->highest <= 2035;
    ae_guess year = content->whole && years ? guess(AE_TIME, "it holds years") : NONE;
    year.coarse = true;
    return year;
}

static ae_guess guess_time(const subject *column) {
    const ae_column_profile *profile = column->content->profile;
    if (column->content->holds == AE_HOLDS_DATES ||
        2 * (profile->dates + profile->worded_dates) > column->content->known)
        return guess(AE_TIME, "it holds dates or times");
    if (column->content->holds != AE_HOLDS_CATEGORIES &&
        IS_ONE_OF(column->name, "date", "datetime", "timestamp"))
        return guess(AE_TIME, "its name suggests dates");
    return column->numeric && !column->content->profile->padded ? guess_numeric_time(column) : NONE;
}

static ae_guess guess_code(const subject *column) {
    const ae_content *content = column->content;
    const bool postal =
        IS_ONE_OF(column->word, "zip", "zipcode", "postcode", "postal", "postalcode", "plz", "code") &&
        !HAS_WORD(column->name, "of");
    if (!column->numeric || !content->whole)
        return NONE;
    if (!content->profile->padded)
        return postal ? guess(repeats(content) ? AE_CATEGORY : AE_IDENTIFIER, "its name suggests codes")
                      : NONE;
    return guess(repeats(content) ? AE_CATEGORY : AE_IDENTIFIER, "zeros in front make its numbers codes%s",
                 repeats(content) ? "" : ", and they seldom repeat");
}

/* Texts that repeat may be categories all the same, as 1st and 2nd are, or 4G and 5G. */
static ae_guess guess_quantity(const subject *column) {
    const ae_content *content = column->content;
    const ae_column_profile *profile = content->profile;
    if (2 * profile->quantities <= content->known || content->holds == AE_HOLDS_DATES)
        return NONE;
    const bool grade = isupper((unsigned char)*profile->units[0]) && !profile->units[0][1] &&
                       content->distinct_texts <= 5 && repeats(content);
    if (profile->quantities >= content->known && !*profile->units[1])
        return grade ? guess(AE_CATEGORY, "%s may be a unit; data.numbers would learn it as one",
                             profile->units[0])
                     : guess(AE_NUMBER, "its unit is %s", profile->units[0]);
    const ae_role role =
        content->holds == AE_HOLDS_CATEGORIES || (count_distinct(content) <= HANDFUL && repeats(content))
            ? AE_CATEGORY
            : AE_IGNORED;
    return *profile->units[1]
               ? guess(role, "it mixes the units %s and %s", profile->units[0], profile->units[1])
               : guess(role, "only some of its cells have the unit %s", profile->units[0]);
}

static ae_guess guess_mixture(const subject *column) {
    const ae_content *content = column->content;
    const bool few = count_distinct(content) <= HANDFUL && repeats(content);
    if (content->holds != AE_HOLDS_STRAY_TEXT &&
        (content->holds != AE_HOLDS_CATEGORIES || content->profile->distinct_numbers <= AE_FEW_VALUES))
        return NONE;
    const ae_cell_note *cell = &content->profile->first_text[column->contents->decimal];
    return guess(few && !content->misspelt ? AE_CATEGORY : AE_IGNORED,
                 "it mixes numbers with %s, such as '%s' in %s",
                 content->texts ? "text" : "others that have another decimal mark", cell->text,
                 ae_contents_place(column->contents, cell->line).text);
}

static ae_guess guess_text(const subject *column) {
    const ae_holding holds = column->content->holds;
    if (holds == AE_HOLDS_MANY_CATEGORIES)
        return guess(AE_CATEGORY, "its %zu values repeat", column->content->distinct_texts);
    return holds == AE_HOLDS_FREE_TEXT && !column->position
               ? guess(AE_IDENTIFIER, "it comes first, and its text seldom repeats")
               : NONE;
}

static ae_guess guess_unusable(const subject *column) {
    const ae_holding holds = column->content->holds;
    return holds == AE_HOLDS_FREE_TEXT ? guess(AE_IGNORED, "it holds free text")
           : holds == AE_HOLDS_DATES   ? guess(AE_IGNORED, "it holds dates or times")
                                       : NONE;
}

/* An array's words are categories unless a key lists them. A few whole numbers were surely meant as such. */
static ae_guess guess_words(const subject *column) {
    const ae_content *content = column->content;
    const json_t *words = ae_data_words(column->contents->data, column->position);
    if (words && column->numeric &&
        (!content->whole || *content->gap_words.text || json_array_size(words) > AE_FEW_VALUES))
        return guess(AE_NUMBER, "its texts are numbers");
    return json_array_size(words) > AE_FEW_VALUES ? guess(AE_CATEGORY, "its values repeat") : NONE;
}

ae_guess ae_guess_column(const ae_contents *contents, const ae_content *content, size_t column,
                         unsigned refused) {
    static ae_guess (*const RULES[])(const subject *) = {guess_label, guess_time,     guess_identifier,
                                                         guess_code,  guess_quantity, guess_mixture,
                                                         guess_text,  guess_unusable, guess_words};
    const char *name = ae_data_name(contents->data, column) ? ae_data_name(contents->data, column) : "";
    const subject own = {contents,
                         content,
                         column,
                         name,
                         last_word(name),
                         content->holds == AE_HOLDS_NUMBERS && content->value_count,
                         content->values->value,
                         content->values[ae_max(content->value_count, 1) - 1].value};
    if (content->holds == AE_HOLDS_NOTHING)
        return guess(AE_IGNORED, "it is empty");
    if (content->holds == AE_HOLDS_CATEGORIES && content->known < 5 &&
        10 * content->known < contents->profile->rows)
        return guess(AE_IGNORED, "it is nearly empty");
    if (ae_is_index_column(contents->data, column) && content->holds != AE_HOLDS_DATES)
        return guess(AE_IDENTIFIER, "it is a data frame's index");
    for (size_t i = 0; i < AE_COUNT(RULES); i++) {
        const ae_guess found = RULES[i](&own);
        const bool identifies = found.role == AE_TIME && own.numeric && IS_ONE_OF(own.word, "id");
        if (*found.reason && !(refused >> found.role & 1) && !identifies)
            return found;
    }
    return NONE;
}

/* ---- Pictures ---- */

static bool may_be_label(const ae_content *content, size_t rows) {
    return content->holds == AE_HOLDS_CATEGORIES ||
           (content->whole && content->value_count > 1 &&
            content->values[content->value_count - 1].value <= 100 && 10 * content->values->count < 8 * rows);
}

size_t ae_guess_picture(const ae_contents *contents, const ae_schema *schema, size_t *label) {
    enum { SMALLEST_SIDE = 16 };
    const ae_marker_index no_markers = {0};
    size_t count = 0, ends[2] = {0}, bytes = 0, shares = 0, bright_bytes = 0, bright_shares = 0;
    for (size_t i = 0; i < schema->count; i++)
        if (schema->columns[i].role == AE_NUMBER) {
            ends[0] = count++ ? ends[0] : i;
            ends[1] = i;
        }
    const size_t side = (size_t)sqrt((double)count);
    *label = SIZE_MAX;
    for (size_t end = 2; count == side * side + 1 && end-- > 0;) {
        const ae_content content = ae_column_content(contents, &no_markers, ends[end]);
        *label = may_be_label(&content, contents->profile->rows) ? ends[end] : *label;
    }
    for (size_t i = ends[0]; side >= SMALLEST_SIDE && i <= ends[1]; i++) {
        const ae_content content = ae_column_content(contents, &no_markers, i);
        if (schema->columns[i].role != AE_NUMBER || i == *label || content.holds != AE_HOLDS_NUMBERS ||
            content.values->value < 0)
            continue;
        const double highest = content.values[content.value_count - 1].value;
        bytes += content.whole && highest <= 255;
        shares += highest <= 1;
        bright_bytes += highest >= 128;
        bright_shares += highest >= 0.5 && content.value_count > 2;
    }
    const size_t pixels = count - (*label != SIZE_MAX);
    return side >= SMALLEST_SIDE && pixels == side * side &&
                   ((bytes == pixels && 2 * bright_bytes > pixels) ||
                    (shares == pixels && 2 * bright_shares > pixels))
               ? side
               : 0;
}
