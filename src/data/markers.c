#include "data/markers.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/unicode.h"
#include "data/column_names.h"

typedef struct {
    ae_markers *markers;
    ae_name_index names;
} parser;

static bool add(ae_markers *markers, size_t column, const char *text, bool is_gap, ae_error *error) {
    return (ae_is_utf8(text) || ae_fail(error, AE_BAD_INPUT, "a marker is not UTF-8")) &&
           ae_markers_add(markers, column, text, is_gap, error) &&
           (markers->count <= AE_MAX_MARKERS ||
            ae_fail(error, AE_BAD_INPUT, "there are more than the limit of %d markers", AE_MAX_MARKERS));
}

static bool parse_item(const parser *self, char *item, ae_error *error) {
    char *equals = strchr(item, '='), *text = equals ? equals + 1 : item + (*item == '!');
    const bool removes = equals ? equals > item && equals[-1] == '!' : *item == '!';
    text += strspn(text, " ");
    if (!*text)
        return ae_fail(error, AE_BAD_INPUT, "'%s' lacks its marker; an empty cell is always a gap", item);
    if (!equals)
        return add(self->markers, AE_ALL_COLUMNS, text, !removes, error);
    char *end = equals - removes;
    while (end > item && end[-1] == ' ')
        end--;
    *end = '\0';
    size_t first, last;
    bool ok = ae_name_index_find_range(&self->names, item, &first, &last, error);
    for (; ok && first <= last; first++)
        ok = add(self->markers, first, text, !removes, error);
    return ok;
}

static ae_visit parse_items(const ae_text_row *list, void *user, ae_error *error) {
    for (size_t i = 0; i < list->count; i++) {
        char *item = ae_format(error, "%s", list->cells[i]);
        const bool ok = item && (!*item || parse_item(user, item, error));
        free(item);
        if (!ok)
            return AE_VISIT_FAILED;
    }
    return AE_VISIT_NEXT;
}

bool ae_markers_parse(ae_markers *markers, const char *list, const ae_schema *schema, const ae_data *data,
                      ae_error *error) {
    if (!list || !*list)
        return true;
    parser self = {.markers = markers};
    const bool ok = ae_name_index_open(&self.names, data, schema, error) &&
                    ae_delimited_split(list, parse_items, &self, error);
    ae_name_index_close(&self.names);
    return ok || ae_fail_within(error, "data.missing: ");
}

static size_t group_of(const ae_marker *marker) {
    return marker->column == AE_ALL_COLUMNS ? 0 : marker->column + 1;
}

/* A counting sort, which keeps the order within each group. */
bool ae_marker_index_open(ae_marker_index *index, const ae_markers *markers, size_t columns,
                          ae_error *error) {
    *index = (ae_marker_index){0};
    if (!markers->count)
        return true;
    if (!(index->items = ae_alloc(markers->count, sizeof *index->items, error)) ||
        !(index->starts = ae_alloc(columns + 2, sizeof *index->starts, error)))
        return false;
    for (size_t i = 0; i < markers->count; i++)
        index->starts[group_of(&markers->items[i])]++;
    for (size_t group = 1; group < columns + 2; group++)
        index->starts[group] += index->starts[group - 1];
    for (size_t i = markers->count; i-- > 0;) {
        const ae_marker *marker = &markers->items[i];
        ae_indexed_marker *item = &index->items[--index->starts[group_of(marker)]];
        *item = (ae_indexed_marker){marker->text, NAN, marker->is_gap};
        ae_cell_number(marker->text, AE_DECIMAL_POINT, &item->number);
    }
    return true;
}

void ae_marker_index_close(ae_marker_index *index) {
    free(index->items);
    free(index->starts);
    *index = (ae_marker_index){0};
}

/* The data may have been floats once, and their huge fill values are printed with any number of digits. */
static bool is_same_number(double marker, double value) {
    return value == marker ||
           (fabs(marker) < 1e20 ? value == (float)marker
                                : isfinite(marker) && fabs(value / marker - 1) < FLT_EPSILON);
}

const ae_indexed_marker *ae_marker_index_find(const ae_marker_index *index, size_t column, const char *text,
                                              double number) {
    const size_t groups[] = {column + 1, 0};
    for (size_t g = 0; index->starts && g < AE_COUNT(groups); g++)
        for (size_t i = index->starts[groups[g] + 1]; i-- > index->starts[groups[g]];) {
            const ae_indexed_marker *marker = &index->items[i];
            if (isnan(number) || isnan(marker->number) ? text && strcasecmp(marker->text, text) == 0
                                                       : is_same_number(marker->number, number))
                return marker;
        }
    return NULL;
}

ae_phrase ae_spell_marker(double value) {
    ae_phrase phrase;
    int digits = fabs(value) < 1e15 && value == floor(value) ? DBL_DIG : FLT_DIG;
    do
        snprintf(phrase.text, sizeof phrase.text, "%.*g", digits, value);
    while (digits++ < DBL_DECIMAL_DIG && !is_same_number(strtod(phrase.text, NULL), value));
    return phrase;
}
