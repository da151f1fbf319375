#include "data/cell_reader.h"

#include <math.h>
#include <string.h>
#include <zlib.h>

#include "base/memory.h"

/* A model that has NA as a category reads it as one. */
static bool list_markers(ae_markers *markers, const ae_schema *schema, const ae_data *data, ae_error *error) {
    bool ok = true;
    for (size_t i = 0; i < schema->count; i++)
        for (size_t j = 0; ok && j < schema->columns[i].category_count; j++) {
            const char *category = schema->columns[i].categories[j];
            ok =
                !*category || !ae_cell_is_gap(category) || ae_markers_add(markers, i, category, false, error);
        }
    for (const ae_marker *marker = schema->markers.items;
         ok && marker && marker < schema->markers.items + schema->markers.count; marker++)
        ok = ae_markers_add(markers, marker->column, marker->text, marker->is_gap, error);
    return ok && ae_markers_parse(markers, data->missing, schema, data, error);
}

bool ae_cell_reader_open(ae_cell_reader *reader, const ae_schema *schema, const ae_data *data,
                         ae_decimal decimal, ae_error *error) {
    *reader = (ae_cell_reader){.schema = schema,
                               .decimal = decimal,
                               .all_quoted = data->kind == AE_DATA_ARRAY,
                               .words = json_array()};
    if (!(reader->spellings = ae_alloc(schema->count, sizeof *reader->spellings, error)))
        return false;
    for (size_t i = 0; i < schema->count; i++) {
        reader->spellings[i].ignores_case = true;
        if (json_array_append_new(reader->words,
                                  schema->columns[i].role == AE_CATEGORY ? json_array() : json_null()) != 0)
            return ae_out_of_memory(error);
    }
    return list_markers(&reader->markers, schema, data, error) &&
           ae_marker_index_open(&reader->index, &reader->markers, schema->count, error);
}

void ae_cell_reader_close(ae_cell_reader *reader) {
    for (size_t i = 0; reader->spellings && i < reader->schema->count; i++)
        ae_string_table_clear(&reader->spellings[i]);
    free(reader->spellings);
    json_decref(reader->words);
    ae_marker_index_close(&reader->index);
    ae_markers_clear(&reader->markers);
}

static uLong stamp_text(uLong checksum, const char *text) {
    return text ? crc32_z(checksum, (const Bytef *)text, strlen(text) + 1) : checksum;
}

uint32_t ae_cell_reader_stamp(const ae_cell_reader *reader, uint32_t checksum) {
    uLong sum = crc32_z(checksum, (const Bytef *)&reader->decimal, sizeof reader->decimal);
    for (size_t i = 0; i < reader->schema->count; i++) {
        const size_t role = ae_min(reader->schema->columns[i].role, AE_IDENTIFIER);
        sum = stamp_text(crc32_z(sum, (const Bytef *)&role, sizeof role), reader->schema->columns[i].unit);
    }
    for (size_t i = 0; i < reader->markers.count; i++) {
        const size_t use[] = {reader->markers.items[i].column, reader->markers.items[i].is_gap};
        sum = stamp_text(crc32_z(sum, (const Bytef *)use, sizeof use), reader->markers.items[i].text);
    }
    return (uint32_t)sum;
}

static bool refuse(ae_cell_reader *reader, const char *problem) {
    snprintf(reader->problem, sizeof reader->problem, "%s", problem);
    return false;
}

/* One gap makes pandas write a column's 1 as 1.0. */
static size_t length_without_zeros(const char *text, ae_decimal decimal) {
    const char *mark = text + strspn(text, "-0123456789");
    const bool padded = mark > text && (*mark == '.' || (*mark == ',' && decimal == AE_DECIMAL_COMMA)) &&
                        !mark[1 + strspn(mark + 1, "0")];
    return padded ? (size_t)(mark - text) : strlen(text);
}

static bool read_word(ae_cell_reader *reader, size_t column, const char *text, double *value,
                      ae_error *error) {
    ae_string_table *known = &reader->spellings[column];
    const size_t count = known->count,
                 index =
                     ae_string_table_intern(known, text, length_without_zeros(text, reader->decimal), error);
    *value = (double)index;
    if (index != count)
        return index != AE_NO_STRING;
    if (count == AE_MAX_WORDS)
        return refuse(reader, "is one of too many different texts for a category");
    return json_array_append_new(json_array_get(reader->words, column),
                                 json_string(ae_string_table_text(known, index))) == 0 ||
           refuse(reader, AE_NOT_UTF8);
}

static bool read_category(ae_cell_reader *reader, size_t column, const char *text, double *value,
                          ae_error *error) {
    double number = NAN;
    if (ae_column_has_markers(&reader->index, column))
        ae_cell_number(text, reader->decimal, &number);
    return !*text ||
           ae_is_gap(&reader->index, column, text, number, !reader->all_quoted && ae_cell_is_gap(text)) ||
           read_word(reader, column, text, value, error);
}

/* Reads what is no plain number. */
static bool read_odd_number(ae_cell_reader *reader, size_t column, const char *text, double *number) {
    if (!*text || ae_is_gap(&reader->index, column, text, NAN, ae_cell_may_be_gap(text)) ||
        ae_cell_truth(text, number))
        return true;
    const char *unit = ae_cell_quantity(text, reader->decimal, number),
               *own = reader->schema->columns[column].unit;
    if (!unit || !own)
        return refuse(reader, "is not a number. Correct it, or list it in data.missing");
    if (!ae_units_match(unit, own))
        snprintf(reader->problem, sizeof reader->problem, "is in %s, and the rest of that column is in %.40s",
                 unit, own);
    return !*reader->problem;
}

static bool take_number(ae_cell_reader *reader, size_t column, const char *text, double number,
                        double *value) {
    *value = isnan(number) || ae_is_gap(&reader->index, column, text, number, false) ? NAN : number;
    return !isinf(*value) ||
           refuse(reader, "is infinite; give a number, leave the cell empty, or list it in data.missing");
}

bool ae_read_text_cell(ae_cell_reader *reader, size_t column, const char *text, double *value,
                       ae_error *error) {
    double number = *value = NAN;
    if (reader->schema->columns[column].role == AE_CATEGORY)
        return read_category(reader, column, text, value, error);
    return (ae_cell_number(text, reader->decimal, &number) ||
            read_odd_number(reader, column, text, &number)) &&
           take_number(reader, column, text, number, value);
}

bool ae_read_number_cell(ae_cell_reader *reader, size_t column, double number, double *value,
                         ae_error *error) {
    return take_number(reader, column, NULL, number, value) &&
           (isnan(*value) || reader->schema->columns[column].role != AE_CATEGORY ||
            read_word(reader, column, ae_spell_marker(number + 0).text, value, error));
}
