#include "run/init.h"

#include <unistd.h>

#include "base/memory.h"
#include "data/columns.h"
#include "data/guess.h"
#include "run/data_settings.h"
#include "run/model_settings.h"
#include "run/proposal.h"
#include "run/recipe.h"

typedef struct {
    ae_config *config;
    const char *comments[AE_KEY_COUNT];
    ae_range_text code_choices; /* one of those comments */
    ae_data *data;
    ae_model model; /* a schema and a scaling */
    ae_view view;
    ae_scaled_data scaled;
    json_t *aside; /* the columns that are not learnt */
} init_state;

static const ae_key LISTS[AE_ROLE_COUNT] = {
    [AE_IDENTIFIER] = AE_KEY_ID, [AE_LABEL] = AE_KEY_LABEL, [AE_IGNORED] = AE_KEY_IGNORE};

/* A name goes into a config only if it needs no quoting there. */
static bool is_plain(const char *name) {
    return name && *name && !strpbrk(name, ",;#\"'\t\r\n") && strncmp(name, "\u00A0", 2) != 0;
}

/* A name outranks a position, so one that is also a name is counted from the end. */
static long long unmistakable_position(const ae_data *data, size_t position) {
    char digits[24];
    snprintf(digits, sizeof digits, "%zu", position);
    for (size_t i = 0; ae_data_name(data, i); i++)
        if (strcmp(ae_data_name(data, i), digits) == 0)
            return (long long)position - (long long)data->columns;
    return (long long)position;
}

static bool set_aside(init_state *state, size_t position, ae_guess guess, ae_error *error) {
    ae_column *column = &state->model.schema.columns[position];
    const char *list = ae_config_text(state->config, LISTS[guess.role]), *comma = *list ? ", " : "";
    char *longer = is_plain(column->name) ? ae_format(error, "%s%s%s", list, comma, column->name)
                                          : ae_format(error, "%s%s%lld", list, comma,
                                                      unmistakable_position(state->data, position));
    column->role = guess.role;
    const bool ok =
        longer && ae_config_put(state->config, LISTS[guess.role], AE_ALL_LAYERS, longer, NULL, 0, error) &&
        (json_array_append_new(state->aside, json_pack("{ss? sI ss ss}", "name", column->name, "position",
                                                       (json_int_t)position, "role", ae_role_name(guess.role),
                                                       "reason", guess.reason)) == 0 ||
         ae_out_of_memory(error));
    free(longer);
    return ok;
}

static bool choose_columns(init_state *state, ae_error *error) {
    ae_schema *schema = &state->model.schema;
    if (!ae_schema_from_config(schema, state->data, state->config, error))
        return false;
    bool labelled = !ae_config_is_default(state->config, AE_KEY_LABEL) ||
                    !ae_config_is_default(state->config, AE_KEY_TRAIN_LABELS);
    for (size_t i = 0; i < schema->count; i++) {
        ae_guess guess = ae_guess_column(state->data, i);
        if (schema->columns[i].role != AE_NUMBER || guess.role == AE_NUMBER)
            continue;
        if (guess.role == AE_LABEL && labelled)
            guess.role = AE_IGNORED;
        labelled = labelled || guess.role == AE_LABEL;
        if (!set_aside(state, i, guess, error))
            return false;
    }
    return ae_schema_infer_roles(schema, state->data, error);
}

static bool gather_statistics(init_state *state, ae_error *error) {
    ae_schema *schema = &state->model.schema;
    return ae_view_open(&state->view, state->data, schema, NULL, error) &&
           ae_view_fit_categories(&state->view, schema, ae_subset_all(&state->view), error) &&
           ae_scaled_data_open(&state->scaled, ae_subset_all(&state->view), error);
}

/* An array's empty columns show only in its values. */
static bool drop_empty_columns(init_state *state, ae_error *error) {
    ae_schema *schema = &state->model.schema;
    const size_t before = json_array_size(state->aside);
    for (size_t i = 0; state->data->kind == AE_DATA_ARRAY && !schema->image.height && i < schema->count; i++)
        if (schema->columns[i].role == AE_NUMBER &&
            !state->scaled.statistics.features[schema->columns[i].first_feature].known &&
            !set_aside(state, i, (ae_guess){AE_IGNORED, "it is empty"}, error))
            return false;
    if (json_array_size(state->aside) == before)
        return true;
    ae_scaled_data_close(&state->scaled);
    ae_view_close(&state->view);
    return ae_schema_infer_roles(schema, state->data, error) && gather_statistics(state, error);
}

static bool choose_settings(init_state *state, ae_error *error) {
    const ae_image_shape image = state->model.schema.image;
    state->comments[AE_KEY_SCALE] = "bytes, minmax, standard or none";
    state->code_choices = ae_describe_range(&AE_KEYS[AE_KEY_CODE]);
    state->comments[AE_KEY_CODE] = state->code_choices.text;
    state->comments[AE_KEY_INPUT] = "logistic for values within [0, 1], and else gaussian";
    if (state->data->kind == AE_DATA_PICTURES) {
        state->comments[AE_KEY_IMAGE_SHAPE] = "height x width x channels";
        if (!ae_config_resolve(state->config, AE_KEY_IMAGE_SHAPE, error, "%zux%zux%zu", image.height,
                               image.width, image.channels))
            return false;
    }
    return ae_fit_input(state->config, &state->scaled, &state->model, error) &&
           ae_propose(state->config,
                      (ae_data_traits){state->data->rows, state->model.schema.features,
                                       strcmp(ae_config_text(state->config, AE_KEY_INPUT), "logistic") == 0},
                      state->comments, error) &&
           ae_recipe_check(state->config, error);
}

static bool write_config(const init_state *state, const char *path, ae_error *error) {
    ae_path folder;
    const char *slash = strrchr(path, '/');
    if (slash && slash > path &&
        !(ae_path_format(&folder, error, "%.*s", (int)(slash - path), path) &&
          ae_make_folder(folder.text, error)))
        return false;
    return ae_path_resolve(&folder, "", path, error) &&
           ae_write_file(path, ae_config_write_draft,
                         &(ae_config_draft){state->config,
                                            "Proposed by `aetrain init`. docs/config.md has every key.",
                                            state->comments, folder.text},
                         error);
}

static json_t *list_categories(const ae_schema *schema) {
    json_t *list = json_array();
    for (size_t i = 0; i < schema->count; i++)
        if (schema->columns[i].role == AE_CATEGORY)
            json_array_append_new(list, json_pack("{ss? sI sI}", "name", schema->columns[i].name, "position",
                                                  (json_int_t)i, "values",
                                                  (json_int_t)schema->columns[i].category_count));
    return list;
}

static json_t *describe_form(const init_state *state) {
    const ae_data *data = state->data;
    const ae_image_shape image = state->model.schema.image;
    if (data->kind == AE_DATA_TABLE)
        return json_sprintf("a table separated by %s, with %s header%s",
                            ae_separator_name(data->table.dialect.separator), data->table.names ? "a" : "no",
                            data->table.decimal == AE_DECIMAL_COMMA ? " and decimal commas" : "");
    if (data->kind == AE_DATA_ARRAY)
        return json_sprintf("an array of %s", ae_type_name(data->values.type));
    return json_sprintf("%s pictures, taken as %zu pixels high and %zu wide",
                        image.channels == 1 ? "grey" : "colour", image.height, image.width);
}

static json_t *summarise(const init_state *state) {
    const ae_schema *schema = &state->model.schema;
    return json_pack("{so sI sI sI sI so sO ss ss ss}", "form", describe_form(state), "rows",
                     (json_int_t)state->data->rows, "columns", (json_int_t)schema->cells, "features",
                     (json_int_t)schema->features, "gaps", (json_int_t)state->scaled.statistics.gaps,
                     "categories", list_categories(schema), "set_aside", state->aside, "scale",
                     ae_config_text(state->config, AE_KEY_SCALE), "input",
                     ae_config_text(state->config, AE_KEY_INPUT), "layers",
                     ae_config_text(state->config, AE_KEY_LAYERS));
}

static void describe_columns(FILE *stream, const json_t *list) {
    enum { MOST = 20 };
    for (size_t i = 0; i < ae_min(json_array_size(list), MOST); i++) {
        const json_t *entry = json_array_get(list, i);
        const char *role = ae_json_get_text(entry, "role");
        fprintf(
            stream, "  %s ",
            ae_describe_column(ae_json_get_text(entry, "name"), (size_t)ae_json_get_number(entry, "position"))
                .text);
        if (*role)
            fprintf(stream, "is set aside (%s): %s\n", role, ae_json_get_text(entry, "reason"));
        else
            fprintf(stream, "is encoded one-hot, with %.0f values\n", ae_json_get_number(entry, "values"));
    }
    if (json_array_size(list) > MOST)
        fprintf(stream, "  and so are %zu more\n", json_array_size(list) - MOST);
}

static bool describe(FILE *stream, const void *json, ae_error *error) {
    (void)error;
    fprintf(stream, "Found %s: %.0f rows, and %.0f columns to learn.\n", ae_json_get_text(json, "form"),
            ae_json_get_number(json, "rows"), ae_json_get_number(json, "columns"));
    describe_columns(stream, json_object_get(json, "set_aside"));
    describe_columns(stream, json_object_get(json, "categories"));
    if (ae_json_get_number(json, "gaps") > 0)
        fprintf(stream, "  %.0f cells are empty\n", ae_json_get_number(json, "gaps"));
    fprintf(stream, "Chose scale = %s, %s input units, and layers = %s.\n", ae_json_get_text(json, "scale"),
            ae_json_get_text(json, "input"), ae_json_get_text(json, "layers"));
    return true;
}

static bool check_output(const char *data_path, const char *config_path, unsigned flags, ae_error *error) {
    if (ae_same_file(data_path, config_path))
        return ae_fail(error, AE_BAD_INPUT, "%s is the data, and the config would overwrite it", config_path);
    if (!*config_path || ae_is_folder(config_path))
        return ae_fail(error, AE_BAD_INPUT, "'%s' is no name for a config file", config_path);
    return flags & AE_INIT_FORCE || access(config_path, F_OK) != 0 ||
           ae_fail(error, AE_BAD_INPUT, "%s exists; choose another name, or replace it with --force",
                   config_path);
}

bool ae_init_config(const ae_config *config, const char *data_path, const char *config_path, unsigned flags,
                    const ae_listener *listener, ae_result **result, ae_error *error) {
    init_state state = {.aside = json_array()};
    const bool ok = check_output(data_path, config_path, flags, error) &&
                    (state.config = ae_config_copy(config, error)) &&
                    ae_config_put(state.config, AE_KEY_TRAIN, AE_ALL_LAYERS, data_path, NULL, 0, error) &&
                    (state.data = ae_data_from_config(config, data_path, error)) &&
                    ae_data_announce(state.data, listener, error) && choose_columns(&state, error) &&
                    gather_statistics(&state, error) && drop_empty_columns(&state, error) &&
                    choose_settings(&state, error) && write_config(&state, config_path, error) &&
                    ae_result_create(result, summarise(&state), describe, error);
    ae_scaled_data_close(&state.scaled);
    ae_view_close(&state.view);
    ae_schema_clear(&state.model.schema);
    ae_bundle_clear(&state.model.tensors);
    ae_data_free(state.data);
    ae_config_free(state.config);
    json_decref(state.aside);
    return ok;
}
