#include "data/categories.h"

#include <string.h>

#include "base/memory.h"
#include "base/string_table.h"
#include "base/unicode.h"
#include "spec/limits.h"

typedef enum { AS_SPELT, FOLDED, AS_NUMBER, COMPARISONS } comparison;

/* Gives "" for a text that has no such form. Digits past a double's would make different codes alike. */
static char *key_of(const char *text, comparison way, ae_decimal decimal, ae_error *error) {
    enum { MOST_DIGITS = 15 };
    if (way == FOLDED)
        return ae_fold(text, error);
    double number;
    if (way == AS_NUMBER && strlen(text) <= MOST_DIGITS &&
        (ae_cell_number(text, decimal, &number) || ae_cell_number(text, !decimal, &number) ||
         ae_cell_truth(text, &number)))
        return ae_format(error, "%a", number + 0);
    return ae_format(error, "%s", way == AS_SPELT ? text : "");
}

/* Fills in the category of each key. The first with a key keeps it. */
static bool index_categories(const ae_column *column, comparison way, ae_decimal decimal,
                             ae_string_table *keys, uint32_t *of_keys, ae_error *error) {
    for (size_t i = 0; i < column->category_count + column->pooled_count; i++) {
        const bool pooled = i >= column->category_count;
        char *key = key_of(pooled ? column->pooled[i - column->category_count] : column->categories[i], way,
                           decimal, error);
        const size_t known = keys->count,
                     index = key ? ae_string_table_intern(keys, key, strlen(key), error) : AE_NO_STRING;
        free(key);
        if (index == AE_NO_STRING)
            return false;
        if (index == known)
            of_keys[index] = (uint32_t)(pooled ? column->category_count - 1 : i);
    }
    return true;
}

bool ae_categories_match(const ae_column *column, const json_t *words, ae_decimal decimal,
                         uint32_t *categories, ae_error *error) {
    size_t unmatched = json_array_size(words);
    for (size_t i = 0; i < unmatched; i++)
        categories[i] = AE_UNSEEN;
    uint32_t *of_keys = ae_alloc(column->category_count + column->pooled_count, sizeof *of_keys, error);
    bool ok = of_keys != NULL;
    for (comparison way = 0; ok && unmatched && column->category_count && way < COMPARISONS; way++) {
        ae_string_table keys = {.ignores_case = true};
        ok = index_categories(column, way, decimal, &keys, of_keys, error);
        for (size_t i = 0; ok && i < json_array_size(words); i++) {
            if (categories[i] != AE_UNSEEN)
                continue;
            char *key = key_of(json_string_value(json_array_get(words, i)), way, decimal, error);
            const size_t index = (ok = key != NULL) && (*key || way == FOLDED)
                                     ? ae_string_table_find(&keys, key)
                                     : AE_NO_STRING;
            free(key);
            categories[i] = index == AE_NO_STRING ? AE_UNSEEN : of_keys[index];
            unmatched -= index != AE_NO_STRING;
        }
        ae_string_table_clear(&keys);
    }
    free(of_keys);
    return ok;
}

typedef struct {
    const char *text;
    ae_word_use use;
} candidate;

static int by_text(const void *a, const void *b) {
    return strcasecmp(((const candidate *)a)->text, ((const candidate *)b)->text);
}

static int most_used_first(const void *a, const void *b) {
    const size_t first = ((const candidate *)a)->use.count, second = ((const candidate *)b)->use.count;
    return first == second ? by_text(a, b) : first > second ? -1 : 1;
}

static bool merge_words(const json_t *words, const ae_word_use *uses, candidate *merged, size_t *count,
                        ae_error *error) {
    ae_string_table keys = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(words); i++) {
        if (!uses[i].count)
            continue;
        const char *text = json_string_value(json_array_get(words, i));
        char *key = ae_fold(text, error);
        const size_t index = key ? ae_string_table_intern(&keys, key, strlen(key), error) : AE_NO_STRING;
        free(key);
        if (!(ok = index != AE_NO_STRING))
            break;
        candidate *own = &merged[index];
        if (!own->text || uses[i].first_row < own->use.first_row)
            *own = (candidate){text, {own->use.count, uses[i].first_row}};
        own->use.count += uses[i].count;
    }
    *count = keys.count;
    ae_string_table_clear(&keys);
    return ok;
}

static bool keep_candidates(ae_column *column, candidate *all, size_t count, size_t most, ae_error *error) {
    const size_t kept = most && count > most ? most - 1 : count;
    if (!count)
        return ae_fail(error, AE_BAD_INPUT, "is empty in all training rows; list it in data.ignore");
    if (kept > AE_MAX_CATEGORIES)
        return ae_fail(error, AE_BAD_INPUT,
                       "has more than the limit of %d categories; pool them with data.max_categories",
                       AE_MAX_CATEGORIES);
    qsort(all, count, sizeof *all, most_used_first);
    qsort(all, kept, sizeof *all, by_text);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = (i < kept ? ae_column_add_category : ae_column_add_pooled)(column, all[i].text, error);
    return ok && (kept == count || ae_column_add_category(column, "(other)", error));
}

bool ae_categories_fit(ae_column *column, const json_t *words, const ae_word_use *uses, size_t most,
                       ae_error *error) {
    ae_column_clear_categories(column);
    size_t count;
    candidate *all = ae_alloc(json_array_size(words), sizeof *all, error);
    const bool ok = all && merge_words(words, uses, all, &count, error) &&
                    keep_candidates(column, all, count, most, error);
    free(all);
    return ok;
}
