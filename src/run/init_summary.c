#include "run/init_summary.h"

#include <math.h>

#include "base/memory.h"
#include "base/plural.h"
#include "base/unicode.h"
#include "data/texts.h"

static json_t *list_categories(const ae_schema *schema) {
    json_t *list = json_array();
    for (size_t i = 0; i < schema->count; i++)
        if (schema->columns[i].role == AE_CATEGORY)
            json_array_append_new(list, json_pack("{ss? sI sI}", "name", schema->columns[i].name, "position",
                                                  (json_int_t)i, "values",
                                                  (json_int_t)schema->columns[i].category_count));
    return list;
}

static json_t *describe_form(const ae_data *data, ae_image_shape image) {
    if (data->kind == AE_DATA_TABLE)
        return json_sprintf("a table separated by %s, with %s header%s",
                            ae_separator_name(data->table.dialect.separator), data->table.names ? "a" : "no",
                            data->table.decimal == AE_DECIMAL_COMMA ? " and decimal commas" : "");
    if (ae_data_is_sparse(data))
        return json_sprintf("a sparse matrix with %.1f values a row that are not 0",
                            (double)data->sparse.starts[data->rows] / (double)data->rows);
    if (data->kind == AE_DATA_ARRAY)
        return json_sprintf("an array of %s", ae_type_name(data->values.type));
    return json_sprintf("%s pictures, taken as %zu pixels high and %zu wide",
                        image.channels == 1 ? "grey" : "colour", image.height, image.width);
}

static json_t *list_set_aside(const ae_schema *schema, json_t *choices) {
    json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(choices); i++) {
        json_t *choice = json_array_get(choices, i);
        if (!ae_column_is_input(&schema->columns[(size_t)ae_json_get_number(choice, "position")]))
            json_array_append(list, choice);
    }
    return list;
}

/* ---- A line for each column ---- */

static json_t *describe_categories(const ae_column *column) {
    enum { SHOWN = 3 };
    char *const *values = column->categories;
    const size_t count = column->category_count - (column->pooled_count > 0) + column->pooled_count;
    if (count > SHOWN || column->pooled_count)
        return json_sprintf("%zu values", count);
    json_t *all = json_sprintf("%s%s%s%s%s", values[0], count > 1 ? ", " : "", count > 1 ? values[1] : "",
                               count > 2 ? ", " : "", count > 2 ? values[2] : "");
    if (json_string_length(all) <= 30 && !strpbrk(json_string_value(all), "\r\n"))
        return all;
    json_decref(all);
    return json_sprintf("%zu values", count);
}

static json_t *describe_range(const ae_view *view, size_t index) {
    const ae_column *column = &view->schema->columns[index];
    const char *space = column->unit ? " " : "", *unit = column->unit ? column->unit : "";
    if (column->role == AE_CATEGORY)
        return describe_categories(column);
    if (column->role == AE_TIME)
        return json_sprintf("first %.25s, last %.25s", ae_view_cell(view, 0, index).text,
                            ae_view_cell(view, view->data->rows - 1, index).text);
    if (column->kind == AE_UNMEASURED)
        return NULL;
    const int digits = column->kind == AE_FRACTIONS ? 6 : 12;
    return json_sprintf("%.*g%s%.*g%s%s", digits, column->lowest,
                        column->kind == AE_TWO_VALUES ? ", " : " to ", digits, column->highest, space, unit);
}

static void remark(json_t *remarks, bool applies, json_t *text) {
    if (applies)
        json_array_append(remarks, text);
    json_decref(text);
}

static json_t *list_remarks(const ae_model *model, const ae_scaled_data *rows, size_t index,
                            const json_t *choice, const json_t *finding) {
    const ae_column *column = &model->schema.columns[index];
    const bool number = column->role == AE_NUMBER;
    const size_t feature = column->first_feature;
    const double gaps = ae_json_get_number(finding, "gaps"),
                 known = number ? (double)rows->statistics.features[feature].known : NAN,
                 outliers = (double)rows->subset.count - known - gaps;
    json_t *remarks = json_array();
    remark(remarks, choice, json_string(ae_json_get_text(choice, "reason")));
    remark(remarks, column->role != AE_CATEGORY && *ae_json_get_text(finding, "gap_words"),
           json_sprintf("gaps are written %s", ae_json_get_text(finding, "gap_words")));
    remark(remarks, outliers > 0,
           json_sprintf("%.0f far-out %s as %s", outliers, outliers > 1 ? "cells count" : "cell counts",
                        outliers > 1 ? "gaps" : "a gap"));
    remark(remarks,
           column->kind != AE_UNMEASURED && column->highest - column->lowest <= 1e-12 * fabs(column->highest),
           json_string("it is constant"));
    remark(remarks, number && model->log_unit && model->log_unit[feature] > 0,
           json_string("it has a heavy tail, so its log is learnt"));
    remark(remarks, column->pooled_count,
           json_sprintf("the rarest %zu share one feature", column->pooled_count));
    return remarks;
}

/* The profile takes words such as None for gaps, and a column of categories does not. */
static size_t count_gaps(const ae_scaled_data *rows, const ae_column *column, const json_t *finding) {
    return finding && column->role != AE_CATEGORY ? (size_t)ae_json_get_number(finding, "gaps")
           : ae_column_is_input(column)
               ? rows->subset.count - rows->statistics.features[column->first_feature].known
               : 0;
}

/* Pixels are left out, and so are the numbers of a sparse matrix. */
static json_t *list_columns(const ae_model *model, const ae_scaled_data *rows, const json_t *choices,
                            const json_t *findings) {
    const ae_schema *schema = &model->schema;
    ae_error ignored;
    const json_t **of_columns = ae_alloc(schema->count, sizeof(json_t *), &ignored);
    json_t *list = of_columns ? json_array() : NULL;
    for (size_t i = 0; list && i < json_array_size(choices); i++)
        of_columns[(size_t)ae_json_get_number(json_array_get(choices, i), "position")] =
            json_array_get(choices, i);
    for (size_t i = 0; list && i < schema->count; i++) {
        const ae_column *column = &schema->columns[i];
        const json_t *finding = json_array_get(findings, i);
        if (ae_data_is_sparse(rows->subset.view->data)
                ? column->role != AE_NUMBER && column->role != AE_IGNORED
                : column->role != AE_NUMBER || column->kind != AE_UNMEASURED)
            json_array_append_new(list, json_pack("{ss? sI ss so? sI so}", "name", column->name, "position",
                                                  (json_int_t)i, "kind", ae_column_kind_name(column), "range",
                                                  describe_range(rows->subset.view, i), "gaps",
                                                  (json_int_t)count_gaps(rows, column, finding), "remarks",
                                                  list_remarks(model, rows, i, of_columns[i], finding)));
    }
    free((void *)of_columns);
    return list;
}

json_t *ae_init_summary_create(const ae_config *config, const ae_model *model, const ae_scaled_data *rows,
                               json_t *choices, const json_t *findings) {
    const ae_schema *schema = &model->schema;
    const ae_image_shape image = schema->image;
    return json_pack(
        "{so sI sI sI sI so so so so* ss ss ss sI}", "form", describe_form(rows->subset.view->data, image),
        "rows", (json_int_t)rows->subset.count, "columns", (json_int_t)schema->cells, "features",
        (json_int_t)schema->features, "gaps", (json_int_t)rows->statistics.gaps, "categories",
        list_categories(schema), "set_aside", list_set_aside(schema, choices), "kinds",
        list_columns(model, rows, choices, findings), "image_shape",
        image.height ? json_sprintf("%zux%zux%zu", image.height, image.width, image.channels) : NULL, "scale",
        ae_config_text(config, AE_KEY_SCALE), "input", ae_config_text(config, AE_KEY_INPUT), "layers",
        ae_config_text(config, AE_KEY_LAYERS), "window", (json_int_t)ae_window(schema));
}

/* ---- In words ---- */

enum { CELLS = 4, MOST_LINES = 200, WIDEST = 44 };

static void spell_cells(const json_t *entry, ae_phrase cells[CELLS]) {
    const char *name = ae_json_get_text(entry, "name");
    if (*name)
        snprintf(cells[0].text, sizeof cells[0].text, "%s", ae_note_cell(name, 0, 0).text);
    else
        snprintf(cells[0].text, sizeof cells[0].text, "%.0f", ae_json_get_number(entry, "position"));
    for (char *letter = cells[0].text; (letter = strpbrk(letter, "\r\n\t"));)
        *letter = ' ';
    snprintf(cells[1].text, sizeof cells[1].text, "%s", ae_json_get_text(entry, "kind"));
    snprintf(cells[2].text, sizeof cells[2].text, "%s", ae_json_get_text(entry, "range"));
    snprintf(cells[3].text, sizeof cells[3].text, "%.0f", ae_json_get_number(entry, "gaps"));
}

static void write_line(FILE *stream, const ae_phrase cells[CELLS], const size_t widths[CELLS],
                       const json_t *remarks) {
    for (size_t i = 0; i < CELLS; i++) {
        const int padding = (int)(widths[i] - ae_min(ae_count_characters(cells[i].text), widths[i]));
        fprintf(stream, "  %*s%s%*s", i + 1 == CELLS ? padding : 0, "", cells[i].text,
                i + 1 == CELLS ? 0 : padding, "");
    }
    for (size_t i = 0; i < json_array_size(remarks); i++)
        fprintf(stream, "%s%s", i ? "; " : "  ", json_string_value(json_array_get(remarks, i)));
    fputc('\n', stream);
}

/* Of very many columns, only the first few and those with remarks are shown. */
static void write_columns(FILE *stream, const json_t *list) {
    enum { FIRST_FEW = 10 };
    static const ae_phrase HEADINGS[CELLS] = {{"column"}, {"kind"}, {"range"}, {"gaps"}};
    const size_t count = json_array_size(list);
    const json_t *shown[MOST_LINES];
    size_t lines = 0, widths[CELLS] = {0};
    ae_phrase cells[CELLS];
    for (size_t i = 0; i < count && lines < MOST_LINES; i++) {
        const json_t *entry = json_array_get(list, i);
        if (count > MOST_LINES && i >= FIRST_FEW && !json_array_size(json_object_get(entry, "remarks")))
            continue;
        spell_cells(shown[lines++] = entry, cells);
        for (size_t j = 0; j < CELLS; j++)
            widths[j] = ae_min(
                ae_max(ae_max(widths[j], strlen(HEADINGS[j].text)), ae_count_characters(cells[j].text)),
                WIDEST);
    }
    if (lines)
        write_line(stream, HEADINGS, widths, NULL);
    for (size_t i = 0; i < lines; i++) {
        spell_cells(shown[i], cells);
        write_line(stream, cells, widths, json_object_get(shown[i], "remarks"));
    }
    if (lines < count)
        fprintf(stream, "  and %zu more columns, which --json lists\n", count - lines);
}

bool ae_init_summary_describe(FILE *stream, const void *json, ae_error *error) {
    (void)error;
    fprintf(stream, "Found %s: %.0f row%s, and %.0f column%s to learn.\n", ae_json_get_text(json, "form"),
            AE_COUNTED(ae_json_get_number(json, "rows")), AE_COUNTED(ae_json_get_number(json, "columns")));
    write_columns(stream, json_object_get(json, "kinds"));
    if (*ae_json_get_text(json, "image_shape"))
        fprintf(stream, "  The columns to learn are a picture of %s.\n",
                ae_json_get_text(json, "image_shape"));
    if (ae_json_get_number(json, "window") > 1)
        fprintf(stream,
                "  The rows are taken for a series, in windows of %.0f. If they are none, add --set "
                "data.window=1.\n",
                ae_json_get_number(json, "window"));
    fprintf(stream, "Chose scale = %s, %s input units, and layers = %s.\n", ae_json_get_text(json, "scale"),
            ae_json_get_text(json, "input"), ae_json_get_text(json, "layers"));
    return true;
}
