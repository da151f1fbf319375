#include "data/marker_guess.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/notify.h"

enum { MOST_NOTES = 20, MOST_MARKERS = 2000 };

typedef struct {
    const ae_contents *contents;
    const ae_schema *schema;
    ae_marker_index given;
    ae_markers *proposed;
    const ae_listener *listener;
    ae_error *error;
} search;

static ae_content content_of(const search *self, size_t column) {
    return ae_column_content(self->contents, &self->given, column);
}

static bool is_decided(const search *self, size_t column, const char *text, double number) {
    for (size_t i = 0; i < self->proposed->count; i++) {
        const ae_marker *marker = &self->proposed->items[i];
        if ((marker->column == column || marker->column == AE_ALL_COLUMNS) &&
            strcasecmp(marker->text, text) == 0)
            return true;
    }
    return self->proposed->count == MOST_MARKERS || ae_marker_index_find(&self->given, column, text, number);
}

/* `why` continues a sentence about the cell. */
static bool propose(const search *self, size_t column, bool everywhere, bool is_gap, ae_listed_text cell,
                    const char *why) {
    const bool told = self->proposed->count < MOST_NOTES;
    return ae_markers_add(self->proposed, everywhere ? AE_ALL_COLUMNS : column, cell.text, is_gap,
                          self->error) &&
           (!told ||
            ae_say(self->listener, self->error, "note: %s, %s: '%s' in %s %s. data.missing makes it a %s%s.",
                   self->contents->data->path, ae_contents_place(self->contents, cell.use.line).text,
                   cell.text, ae_describe_column(self->schema->columns[column].name, column).text, why,
                   is_gap ? "gap" : "value", everywhere ? " in every column" : ""));
}

/* ---- Numbers ---- */

/* Gives how many digits come before the point if a number is written as markers are, like -9999, 998, 88 or
 * -999.9; or else 0. A price of 9.99 is not. */
static size_t count_nines(double value) {
    const ae_phrase spelling = ae_spell_marker(fabs(value));
    const char *text = spelling.text;
    const size_t run = strspn(text, *text == '7' ? "7" : *text == '8' ? "8" : "9");
    const char *rest = text + run;
    if (*text != '9')
        return run > 1 && !*rest ? run : 0;
    if (*rest == '.')
        return run > 1 && !rest[1 + strspn(rest + 1, "9")] ? run : 0;
    return !*rest ? run : strchr("78", *rest) && !rest[1] ? run + 1 : 0;
}

/* The ends of integer types, and the fill values of floats. */
static bool is_limit(double value) {
    const double size = fabs(value);
    return size >= 1e20 || value == 255 || value == 65535 || size == 32767 || value == -32768 ||
           size == 2147483647 || value == -2147483648.0 || value == 4294967295.0;
}

/* The values of a column from one end inwards. */
typedef struct {
    const ae_content *content;
    bool from_top;
} column_end;

static const ae_extreme *nth(column_end end, size_t place) {
    return &end.content->values[end.from_top ? end.content->value_count - 1 - place : place];
}

/* Whether the value at `place` is a marker, if the ordinary values start at `rest`. The other end may have
 * markers too, so it is measured from further in. The more a value looks like a marker, the less far it need
 * lie. */
static bool is_marker(column_end end, size_t place, size_t rest) {
    const ae_content *content = end.content;
    const ae_extreme *own = nth(end, place), *next = nth(end, rest);
    const bool many = content->value_count == AE_COUNT(content->values);
    const double value = own->value, distance = fabs(nth(end, rest - 1)->value - next->value),
                 range = fabs(next->value - nth(end, content->value_count - (many ? 3 : 1))->value),
                 share = (double)own->count / (double)content->known;
    const size_t nines = count_nines(value);
    if (isinf(value))
        return true;
    /* A 0 far from the rest usually means "off". */
    if (own->count < 2 || value == 0)
        return false;
    if (!end.from_top && nth(end, rest - 1)->value < 0 && next->value >= 0 &&
        (nines || (many && (distance > range || (value == -1 && !(content->whole && next->value == 0))))))
        return true;
    /* Amounts that are mostly 0 have long tails, and a run of nines there is more often a cap. */
    const bool sparse = 2 * nth(end, content->value_count - 1)->count > content->known && many;
    const bool outwards = end.from_top == (value > 0);
    if (outwards && (many || content->whole || value < 0) &&
        (nines > 1 || is_limit(value) || (nines && share >= 0.02)))
        return distance > (sparse ? 10 : 2) * range && (range > 0 || nines > 2);
    return many && distance > 10 * range;
}

/* A marker for all columns also holds in later files, where it may turn up in others. */
static bool is_far_everywhere(const search *self, double value) {
    bool far = count_nines(value) > 2 || (is_limit(value) && value != 255) || isinf(value);
    for (size_t i = 0; far && i < self->schema->count; i++) {
        const ae_content content = content_of(self, i);
        double lowest = INFINITY, highest = -INFINITY;
        for (const ae_extreme *own = content.values; own < content.values + content.value_count; own++)
            if (!count_nines(own->value) && !is_limit(own->value)) {
                lowest = fmin(lowest, own->value);
                highest = fmax(highest, own->value);
            }
        far = !ae_column_is_input(&self->schema->columns[i]) || lowest > highest ||
              (value < 0 && lowest >= 0) || fmax(lowest - value, value - highest) > 2 * (highest - lowest);
    }
    return far;
}

/* Up to three values can lie beyond the ordinary ones, as 997, 998 and 999 do in surveys. */
static bool search_end(const search *self, size_t column, column_end end) {
    for (size_t rest = 1; rest < AE_EXTREMES && rest < end.content->value_count; rest++)
        for (size_t place = 0; place < rest; place++) {
            const ae_extreme *own = nth(end, place);
            if (!is_marker(end, place, rest))
                continue;
            const ae_phrase text = ae_spell_marker(own->value);
            if (!is_decided(self, column, text.text, own->value) &&
                !propose(self, column, is_far_everywhere(self, own->value), true,
                         (ae_listed_text){text.text, {own->count, 0, own->line}},
                         isinf(own->value) ? "is infinite" : "repeats exactly, far from the other values"))
                return false;
        }
    return true;
}

/* ---- Text ---- */

static bool can_be_listed(const char *text) {
    return strlen(text) <= 40 && !strpbrk(text, "\";#\r\n\t") && !strchr("!'", *text);
}

/* Text among numbers is a gap if it is rare, as a slip of the keyboard is; or if there are only a few words
 * among many different numbers. */
static bool search_stray_text(const search *self, size_t column, const ae_content *content) {
    enum { FEW_WORDS = 3, MANY_NUMBERS = 20 };
    const ae_column_profile *profile = content->profile;
    const ae_cell_note *first = &profile->first_text[self->contents->decimal];
    const bool quantities = 2 * profile->quantities > content->known;
    const size_t strays = content->texts - (quantities ? ae_min(profile->quantities, content->texts) : 0);
    size_t listed = 0, words = 0;
    ae_listed_text own;
    for (size_t i = 0; (own = ae_content_text(content, i)).text; i++)
        if (!ae_is_gap(&self->given, column, own.text, NAN, ae_cell_may_be_gap(own.text)) &&
            can_be_listed(own.text) && !(quantities && isdigit((unsigned char)*own.text))) {
            listed += own.use.count;
            words++;
        }
    const bool rare =
        strays + content->misspelt <= ae_max(content->known / 50, 1) && 2 * strays < content->known;
    if (listed != strays || content->misspelt > (size_t)ae_cell_is_number(first->text) ||
        !(rare || (words <= FEW_WORDS && !profile->quantities && profile->distinct_numbers > MANY_NUMBERS)))
        return true;
    bool ok = !content->misspelt || !can_be_listed(first->text) ||
              propose(self, column, false, true, (ae_listed_text){first->text, {1, 0, first->line}},
                      "has another decimal mark than the rest");
    for (size_t i = 0; ok && (own = ae_content_text(content, i)).text; i++)
        if (!ae_cell_may_be_gap(own.text) && !is_decided(self, column, own.text, NAN) &&
            !(quantities && isdigit((unsigned char)*own.text)))
            ok = propose(self, column, false, true, own, "is not a number, unlike the rest of that column");
    return ok;
}

static bool occurs_among_numbers(const search *self, const char *word) {
    for (size_t i = 0; i < self->schema->count; i++) {
        const ae_content content = content_of(self, i);
        ae_listed_text own;
        for (size_t j = 0; content.holds == AE_HOLDS_NUMBERS && (own = ae_content_text(&content, j)).text;
             j++)
            if (strcasecmp(own.text, word) == 0)
                return true;
    }
    return false;
}

static bool has_text(const ae_content *content, bool (*test)(const char *)) {
    ae_listed_text own;
    for (size_t i = 0; (own = ae_content_text(content, i)).text; i++)
        if (test(own.text))
            return true;
    return false;
}

static bool is_no_country_code(const char *text) {
    return !(isalpha((unsigned char)text[0]) && isalpha((unsigned char)text[1]) && !text[2]);
}

static bool is_plus(const char *text) {
    return strcmp(text, "+") == 0;
}

/* NA is also Namibia and North America, and Null is a surname. */
static bool search_categories(const search *self, size_t column, const ae_content *content) {
    const bool in_table = self->contents->data->kind == AE_DATA_TABLE;
    bool ok = true;
    ae_listed_text own;
    for (size_t i = 0; ok && (own = ae_content_text(content, i)).text; i++) {
        if (!ae_cell_may_be_gap(own.text) || is_decided(self, column, own.text, NAN))
            continue;
        const bool na = strcasecmp(own.text, "na") == 0;
        if (!ae_cell_is_gap(own.text)) {
            if (*own.text == '?' ||
                (!na && !has_text(content, is_plus) && occurs_among_numbers(self, own.text)))
                ok = propose(self, column, *own.text == '?', true, own,
                             *own.text == '?' ? "stands for an unknown value"
                                              : "is a gap among the numbers of other columns");
        } else if (in_table && (na || strcasecmp(own.text, "null") == 0) && own.use.quoted &&
                   !self->contents->profile->quotes_numbers) {
            ok = propose(self, column, false, false, own, "is in quotes, as text is");
        } else if (in_table && na && !has_text(content, is_no_country_code) &&
                   !occurs_among_numbers(self, own.text)) {
            ok = propose(self, column, false, false, own, "stands among codes of two letters");
        }
    }
    return ok;
}

bool ae_guess_markers(const ae_contents *contents, const ae_schema *schema, ae_markers *proposed,
                      const ae_listener *listener, ae_error *error) {
    search self = {contents, schema, .proposed = proposed, .listener = listener, .error = error};
    bool ok = ae_marker_index_open(&self.given, &schema->markers, schema->count, error);
    for (size_t i = 0; ok && i < schema->count; i++) {
        const ae_column *column = &schema->columns[i];
        const ae_content content = content_of(&self, i);
        const bool numbers =
            column->role == AE_NUMBER && (content.numbers->count || content.profile->quantities);
        if (numbers && !content.profile->padded)
            ok = search_end(&self, i, (column_end){&content, false}) &&
                 search_end(&self, i, (column_end){&content, true});
        if (numbers && content.holds != AE_HOLDS_NUMBERS)
            ok = ok && search_stray_text(&self, i, &content);
        if (column->role == AE_CATEGORY ||
            (ae_column_is_input(column) &&
             (content.holds == AE_HOLDS_CATEGORIES || content.holds == AE_HOLDS_MANY_CATEGORIES)))
            ok = ok && search_categories(&self, i, &content);
    }
    ae_marker_index_close(&self.given);
    return ok && (proposed->count <= MOST_NOTES ||
                  ae_say(listener, error, "note: data.missing has %zu more such markers.",
                         proposed->count - MOST_NOTES));
}
