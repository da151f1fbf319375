#include "data/classes.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/unicode.h"
#include "formats/cell.h"

/* A whole number in its shortest form, and any other label as it is. */
static const char *plain_spelling(const char *label, ae_phrase *room) {
    char *end;
    const double number = strtod(label, &end);
    if (!*label || *end || !(fabs(number) < 1e15) || number != floor(number) ||
        label[strspn(label, "0123456789+-.e")] || !strchr(label, '.'))
        return label;
    snprintf(room->text, sizeof room->text, "%.0f", number + 0);
    return room->text;
}

/* A label of one letter keeps its case, because the labels A and a are likely to stand for those letters. */
char *ae_label_key(const char *label, ae_error *error) {
    ae_phrase room;
    const char *spelling = plain_spelling(label, &room);
    char *key = ae_fold(spelling, error);
    if (key ? ae_count_characters(key) > 1 : error->status != AE_BAD_INPUT)
        return key;
    free(key);
    return ae_format(error, "%s", spelling);
}

static size_t intern_key(ae_string_table *keys, const char *label, ae_error *error) {
    char *key = ae_label_key(label, error);
    const size_t index = key ? ae_string_table_intern(keys, key, strlen(key), error) : AE_NO_STRING;
    free(key);
    return index;
}

static bool add_label(ae_labelling *labelling, const char *label, const char *path, uint32_t *number,
                      ae_error *error) {
    const size_t index = intern_key(&labelling->keys, label, error);
    *number = (uint32_t)index;
    if (index == AE_MAX_CATEGORIES)
        return ae_fail(error, AE_BAD_INPUT, "%s has more than the limit of %d different labels", path,
                       AE_MAX_CATEGORIES);
    if (index != labelling->spellings.count)
        return index != AE_NO_STRING;
    ae_phrase room;
    const char *spelling = plain_spelling(label, &room);
    return ae_string_table_intern(&labelling->spellings, spelling, strlen(spelling), error) != AE_NO_STRING;
}

bool ae_labelling_read(ae_labelling *labelling, ae_texts *texts, ae_error *error) {
    const ae_data *data = texts->view->data;
    bool ok = ae_host_buffer_create(&labelling->of_rows, data->rows * sizeof(uint32_t), data->budget, error);
    uint32_t *of_rows = labelling->of_rows.bytes;
    for (size_t row = 0; ok && row < data->rows; row++) {
        const char *label = ae_texts_next(texts);
        of_rows[row] = AE_NO_LABEL;
        ok = ae_cell_is_gap(label) || add_label(labelling, label, data->path, &of_rows[row], error);
    }
    return ok;
}

void ae_labelling_clear(ae_labelling *labelling) {
    ae_string_table_clear(&labelling->keys);
    ae_string_table_clear(&labelling->spellings);
    ae_host_buffer_release(&labelling->of_rows);
}

static uint32_t label_of(const ae_labelling *labelling, ae_subset rows, size_t index) {
    return ((const uint32_t *)labelling->of_rows.bytes)[ae_subset_number(rows, index)];
}

static int in_natural_order(const void *a, const void *b) {
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

bool ae_labelling_fit(const ae_labelling *labelling, ae_subset rows, ae_column *classes, ae_error *error) {
    bool seen[AE_MAX_CATEGORIES] = {false};
    for (size_t i = 0; i < rows.count; i++) {
        const uint32_t label = label_of(labelling, rows, i);
        if (label == AE_NO_LABEL || seen[label])
            continue;
        seen[label] = true;
        if (!ae_column_add_category(classes, ae_string_table_text(&labelling->spellings, label), error))
            return false;
    }
    if (classes->category_count)
        qsort(classes->categories, classes->category_count, sizeof *classes->categories, in_natural_order);
    return true;
}

bool ae_labelling_number(const ae_labelling *labelling, ae_subset rows, const ae_column *classes,
                         ae_host_buffer *numbers, ae_error *error) {
    uint32_t class_of[AE_MAX_CATEGORIES];
    for (size_t i = 0; i < AE_COUNT(class_of); i++)
        class_of[i] = (uint32_t)classes->category_count;
    /* The loop runs backwards so that, of two classes with one key, the first wins. */
    for (size_t i = classes->category_count; i-- > 0;) {
        char *key = ae_label_key(classes->categories[i], error);
        if (!key)
            return false;
        const size_t label = ae_string_table_find(&labelling->keys, key);
        free(key);
        if (label != AE_NO_STRING)
            class_of[label] = (uint32_t)i;
    }
    if (!ae_host_buffer_create(numbers, rows.count * sizeof(uint32_t), rows.view->data->budget, error))
        return false;
    for (size_t i = 0; i < rows.count; i++) {
        const uint32_t label = label_of(labelling, rows, i);
        ((uint32_t *)numbers->bytes)[i] = label == AE_NO_LABEL ? label : class_of[label];
    }
    return true;
}

size_t ae_count_class(const ae_host_buffer *numbers, uint32_t wanted) {
    size_t count = 0;
    for (size_t i = 0; i < numbers->size / sizeof wanted; i++)
        count += ((const uint32_t *)numbers->bytes)[i] == wanted;
    return count;
}
