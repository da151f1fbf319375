#include "data/content.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "data/array_values.h"
#include "data/reading.h"

static bool profile_rows(ae_table_profiler *profiler, const ae_data *data, double *values, ae_error *error) {
    const ae_values *stored = &data->values;
    for (size_t row = 0; row < data->rows; row++, profiler->profile->rows++) {
        ae_read_doubles(stored->bytes + row * data->columns * ae_type_size(stored->type), stored->type,
                        stored->big_endian, data->columns, values);
        for (size_t i = 0; i < data->columns; i++) {
            ae_cell cell = {NULL, row, row + 1, i, true};
            if (!data->words || !ae_data_words(data, i))
                ae_column_profiler_add_number(&profiler->columns[i], values[i], row);
            else if (!ae_array_word(data, row, i, &cell.text, error) ||
                     !ae_table_profiler_add_cell(profiler, cell, error))
                return false;
        }
    }
    return true;
}

static bool profile_array(const ae_data *data, ae_converted *result, ae_error *error) {
    ae_table_profiler profiler = {0};
    double *values = ae_alloc(data->columns, sizeof *values, error);
    const bool ok =
        values &&
        ae_host_buffer_create(&result->content, ae_table_profile_bytes(data->columns), data->budget, error) &&
        ae_table_profiler_open(&profiler, result->content.bytes, data->columns, error) &&
        profile_rows(&profiler, data, values, error);
    const bool listed = ae_table_profiler_finish(&profiler, result->notes = json_object());
    free(values);
    return ok && (listed || ae_out_of_memory(error));
}

bool ae_contents_open(ae_contents *contents, const ae_data *data, ae_error *error) {
    *contents = (ae_contents){.data = data, .decimal = data->table.decimal};
    const bool table = data->kind == AE_DATA_TABLE;
    if (!(table ? ae_table_check_decimal(&data->table, error)
                : profile_array(data, &contents->measured, error)))
        return false;
    const ae_converted *storage = table ? &data->table.storage : &contents->measured;
    contents->profile = storage->content.bytes;
    contents->texts = json_object_get(storage->notes, "texts");
    return true;
}

void ae_contents_close(ae_contents *contents) {
    ae_converted_release(&contents->measured);
}

ae_phrase ae_contents_place(const ae_contents *contents, size_t line) {
    const bool table = contents->data->kind == AE_DATA_TABLE;
    ae_phrase place;
    snprintf(place.text, sizeof place.text, "%s %zu", table ? "line" : "row", line - !table);
    return place;
}

ae_listed_text ae_content_text(const ae_content *content, size_t index) {
    const char *text = NULL;
    json_int_t count = 0, quoted = 0, line = 0;
    json_unpack(json_array_get(content->listed, index), "[sIII]", &text, &count, &quoted, &line);
    return (ae_listed_text){text, {(size_t)count, (size_t)quoted, (size_t)line}};
}

static void add_gap_word(ae_content *content, const char *word) {
    char *text = content->gap_words.text;
    const size_t used = strlen(text);
    if (used + strlen(word) + 2 < sizeof content->gap_words.text)
        snprintf(text + used, sizeof content->gap_words.text - used, "%s%s", used ? ", " : "", word);
}

static void take_texts(ae_content *content, const ae_marker_index *markers, size_t column) {
    ae_listed_text own;
    for (size_t i = 0; (own = ae_content_text(content, i)).text; i++) {
        const bool counted = ae_cell_may_be_gap(own.text),
                   gap = ae_is_gap(markers, column, own.text, NAN, counted);
        const size_t before = counted ? 0 : own.use.count, after = gap ? 0 : own.use.count;
        content->known += after - before;
        content->texts += after - before;
        content->distinct_texts += (size_t)!gap - (size_t)!counted;
        if (gap)
            add_gap_word(content, own.text);
    }
}

static void take_values(ae_content *content, const ae_marker_index *markers, size_t column) {
    const ae_number_profile *numbers = content->numbers;
    size_t fractions = numbers->fractions;
    double last = NAN;
    for (size_t i = 0; i < 2 * AE_EXTREMES; i++) {
        const ae_extreme *own =
            i < AE_EXTREMES ? &numbers->lowest[i] : &numbers->highest[2 * AE_EXTREMES - 1 - i];
        if (!own->count || own->value <= last)
            continue;
        last = own->value;
        if (ae_is_gap(markers, column, NULL, own->value, false)) {
            content->known -= own->count;
            fractions -= own->value > floor(own->value) ? own->count : 0;
            add_gap_word(content, ae_spell_marker(own->value).text);
        } else {
            content->values[content->value_count++] = *own;
        }
    }
    content->whole = content->value_count && !fractions;
}

static ae_holding classify(const ae_content *content) {
    if (!content->known)
        return AE_HOLDS_NOTHING;
    if (!content->texts && !content->misspelt)
        return AE_HOLDS_NUMBERS;
    if (2 * content->texts <= content->known)
        return AE_HOLDS_STRAY_TEXT;
    if (2 * content->profile->dates > content->texts)
        return AE_HOLDS_DATES;
    if (content->distinct_texts > ae_min(AE_MAX_CATEGORIES, ae_max(content->texts / 2, 3)))
        return AE_HOLDS_FREE_TEXT;
    return content->distinct_texts > AE_FEW_VALUES ? AE_HOLDS_MANY_CATEGORIES : AE_HOLDS_CATEGORIES;
}

ae_content ae_column_content(const ae_contents *contents, const ae_marker_index *markers, size_t column) {
    const ae_column_profile *profile = &contents->profile->columns[column];
    ae_content content = {.profile = profile,
                          .numbers = ae_column_numbers(profile, contents->decimal),
                          .listed = json_array_get(contents->texts, column),
                          .known = contents->profile->rows - profile->gaps,
                          .texts = profile->texts,
                          .distinct_texts = profile->distinct_texts};
    content.misspelt = content.known - content.texts - content.numbers->count;
    const char *first = profile->first_text[contents->decimal].text;
    if (content.misspelt == 1 && ae_cell_is_number(first) && ae_is_gap(markers, column, first, NAN, false)) {
        content.misspelt = 0;
        content.known--;
        add_gap_word(&content, first);
    }
    take_texts(&content, markers, column);
    take_values(&content, markers, column);
    content.holds = classify(&content);
    return content;
}
