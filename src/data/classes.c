#include "data/classes.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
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

/* The labels A and a are likely to stand for those letters. */
char *ae_label_key(const char *label, ae_error *error) {
    ae_phrase room;
    label = plain_spelling(label, &room);
    return strlen(label) == 1 ? ae_format(error, "%s", label) : ae_fold(label, error);
}

/* The label's number in `known`, which gets it as `otherwise` if it is new. -1 on failure. */
static json_int_t enter(json_t *known, const char *label, size_t otherwise, ae_error *error) {
    char *key = ae_label_key(label, error);
    const bool ok =
        key && (json_object_get(known, key) ||
                json_object_set_new_nocheck(known, key, json_integer((json_int_t)otherwise)) == 0 ||
                ae_out_of_memory(error));
    const json_int_t number = ok ? json_integer_value(json_object_get(known, key)) : -1;
    free(key);
    return number;
}

bool ae_labelling_read(ae_labelling *labelling, ae_texts *texts, ae_error *error) {
    const ae_data *data = texts->data;
    ae_column *words = &labelling->words;
    json_t *known = json_object();
    bool ok = ae_host_buffer_create(&labelling->of_rows, data->rows * sizeof(uint32_t), data->budget, error);
    uint32_t *of_rows = labelling->of_rows.bytes;
    for (size_t row = 0; ok && row < data->rows; row++) {
        ae_phrase room;
        const char *label = ae_texts_next(texts);
        const json_int_t word =
            ae_cell_is_gap(label) ? AE_NO_LABEL : enter(known, label, words->category_count, error);
        of_rows[row] = (uint32_t)word;
        if (word == AE_MAX_CATEGORIES)
            ok = ae_fail(error, AE_BAD_INPUT, "%s has more than the limit of %d different labels", data->path,
                         AE_MAX_CATEGORIES);
        else
            ok = word >= 0 && ((size_t)word != words->category_count ||
                               ae_column_add_category(words, plain_spelling(label, &room), error));
    }
    json_decref(known);
    return ok;
}

void ae_labelling_clear(ae_labelling *labelling) {
    ae_column_clear(&labelling->words);
    ae_host_buffer_release(&labelling->of_rows);
}

static uint32_t word_of(const ae_labelling *labelling, ae_subset rows, size_t index) {
    return ((const uint32_t *)labelling->of_rows.bytes)[ae_subset_number(rows, index)];
}

static int in_natural_order(const void *a, const void *b) {
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

bool ae_labelling_fit(const ae_labelling *labelling, ae_subset rows, ae_column *classes, ae_error *error) {
    bool seen[AE_MAX_CATEGORIES] = {false};
    for (size_t i = 0; i < rows.count; i++) {
        const uint32_t word = word_of(labelling, rows, i);
        if (word == AE_NO_LABEL || seen[word])
            continue;
        seen[word] = true;
        if (!ae_column_add_category(classes, labelling->words.categories[word], error))
            return false;
    }
    if (classes->category_count)
        qsort(classes->categories, classes->category_count, sizeof *classes->categories, in_natural_order);
    return true;
}

bool ae_labelling_number(const ae_labelling *labelling, ae_subset rows, const ae_column *classes,
                         ae_host_buffer *numbers, ae_error *error) {
    json_int_t of_words[AE_MAX_CATEGORIES];
    json_t *known = json_object();
    bool ok = ae_host_buffer_create(numbers, rows.count * sizeof(uint32_t), rows.view->data->budget, error);
    for (size_t i = 0; ok && i < classes->category_count; i++)
        ok = enter(known, classes->categories[i], i, error) >= 0;
    for (size_t i = 0; ok && i < labelling->words.category_count; i++)
        ok =
            (of_words[i] = enter(known, labelling->words.categories[i], classes->category_count, error)) >= 0;
    for (size_t i = 0; ok && i < rows.count; i++) {
        const uint32_t word = word_of(labelling, rows, i);
        ((uint32_t *)numbers->bytes)[i] = word == AE_NO_LABEL ? word : (uint32_t)of_words[word];
    }
    json_decref(known);
    return ok;
}

size_t ae_count_class(const ae_host_buffer *numbers, uint32_t wanted) {
    size_t count = 0;
    for (size_t i = 0; i < numbers->size / sizeof wanted; i++)
        count += ((const uint32_t *)numbers->bytes)[i] == wanted;
    return count;
}
