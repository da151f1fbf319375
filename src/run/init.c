#include "run/init.h"

#include <unistd.h>

#include "base/memory.h"
#include "data/outliers.h"
#include "run/column_proposal.h"
#include "run/data_settings.h"
#include "run/init_summary.h"
#include "run/model_settings.h"
#include "run/proposal.h"
#include "run/recipe.h"
#include "run/series_notes.h"
#include "run/unit_proposal.h"

typedef struct {
    ae_config *config;
    const ae_listener *listener;
    const char *comments[AE_KEY_COUNT];
    ae_range_text code_choices; /* one of those comments */
    ae_data *data;
    ae_model model; /* a schema and a scaling */
    ae_view view;
    ae_tails *tails;
    ae_scaled_data scaled;
    json_t *choices, *findings; /* as ae_propose_columns leaves them */
} init_state;

static bool read_columns(init_state *state, ae_error *error) {
    ae_schema *schema = &state->model.schema;
    const ae_column_proposal proposal = {state->config, state->data, .listener = state->listener,
                                         .choices = state->choices, .findings = state->findings};
    return ae_propose_columns(&proposal, error) && ae_schema_fit(schema, state->data, state->config, error) &&
           ae_propose_window(state->config, schema, state->data->rows, state->comments, error) &&
           ae_view_open(&state->view, state->data, schema, NULL, error) &&
           ae_series_announce(&state->view, state->listener, error) &&
           ae_view_fit_categories(&state->view, schema, ae_subset_all(&state->view),
                                  ae_config_whole(state->config, AE_KEY_MAX_CATEGORIES), error) &&
           ae_scaled_data_open(&state->scaled, ae_subset_all(&state->view), error);
}

/* The rows are measured again without their outliers, as training will see them. */
static bool choose_scale(init_state *state, ae_error *error) {
    if (!ae_propose_input(state->config, &state->scaled, state->comments, error) ||
        !ae_propose_rbm_scale(state->config, &state->model.schema, state->comments, error) ||
        !ae_propose_scale_key(state->config, &state->scaled, error))
        return false;
    if (ae_config_whole(state->config, AE_KEY_SCALE) != AE_SCALE_ROBUST)
        return true;
    ae_scaled_data_close(&state->scaled);
    return (state->view.tails = state->tails = ae_tails_fit(ae_subset_all(&state->view), error)) &&
           ae_outliers_announce(&state->view, state->listener, error) &&
           ae_scaled_data_open(&state->scaled, ae_subset_all(&state->view), error);
}

static bool choose_settings(init_state *state, ae_error *error) {
    const ae_image_shape image = state->model.schema.image;
    state->comments[AE_KEY_SCALE] =
        ae_count_scaling_of((ae_scale_method)ae_config_whole(state->config, AE_KEY_SCALE))
            ? "totals, tfidf or log1p"
            : "robust, standard, minmax, centre, maxabs, bytes or none";
    state->code_choices = ae_describe_range(&AE_KEYS[AE_KEY_CODE]);
    state->comments[AE_KEY_CODE] = state->code_choices.text;
    state->comments[AE_KEY_INPUT] =
        ae_are_counts(ae_input_units(state->config))
            ? "multinomial for words, or negative_binomial for cells"
            : "gaussian, logistic for values within [0, 1], or softmax for categories";
    if (!ae_config_is_default(state->config, AE_KEY_MISSING))
        state->comments[AE_KEY_MISSING] = "cells that are gaps; != marks one that is none";
    if (state->data->kind == AE_DATA_PICTURES) {
        state->comments[AE_KEY_IMAGE_SHAPE] = "height x width x channels";
        if (!ae_config_resolve(state->config, AE_KEY_IMAGE_SHAPE, error, "%zux%zux%zu", image.height,
                               image.width, image.channels))
            return false;
    }
    return ae_propose_methods(state->config, &state->scaled, state->comments, error) &&
           ae_fit_input(state->config, &state->scaled, &state->model, error) &&
           ae_propose_lone_rbm(state->config, &state->model.schema, state->data->rows, state->comments,
                               error) &&
           ae_propose(state->config,
                      (ae_data_traits){state->data->rows, ae_schema_width(&state->model.schema),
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
    init_state state = {.listener = listener, .choices = json_array(), .findings = json_array()};
    const bool ok = check_output(data_path, config_path, flags, error) &&
                    (state.config = ae_config_copy(config, error)) &&
                    ae_config_put(state.config, AE_KEY_TRAIN, AE_ALL_LAYERS, data_path, NULL, 0, error) &&
                    (state.data = ae_data_from_config(config, data_path, error)) &&
                    ae_data_announce(state.data, listener, error) && read_columns(&state, error) &&
                    choose_scale(&state, error) && choose_settings(&state, error) &&
                    write_config(&state, config_path, error) &&
                    ae_result_create(result,
                                     ae_init_summary_create(state.config, &state.model, &state.scaled,
                                                            state.choices, state.findings),
                                     ae_init_summary_describe, error);
    ae_scaled_data_close(&state.scaled);
    ae_view_close(&state.view);
    ae_schema_clear(&state.model.schema);
    ae_bundle_clear(&state.model.tensors);
    ae_data_free(state.data);
    ae_config_free(state.config);
    free(state.tails);
    json_decref(state.choices);
    json_decref(state.findings);
    return ok;
}
