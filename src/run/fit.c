#include "run/fit.h"

#include <math.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notify.h"
#include "model/pass.h"
#include "run/column_proposal.h"
#include "run/evaluation.h"
#include "run/model_settings.h"
#include "run/proposal.h"
#include "run/summary.h"
#include "run/training.h"

static bool borrow_data(ae_inputs *inputs, const ae_data *rows, const ae_data *labels, ae_error *error) {
    if (labels && (labels->rows != rows->rows || labels->columns != 1))
        return ae_fail(error, AE_BAD_INPUT,
                       "the labels have %zu rows of %zu columns, and need %zu rows of one", labels->rows,
                       labels->columns, rows->rows);
    return (inputs->files[AE_TRAINING] = ae_data_borrow(rows, error)) &&
           (!labels || (inputs->labels[AE_TRAINING] = ae_data_borrow(labels, error)));
}

static bool propose_columns(ae_training *run, const ae_data *rows, const ae_data *labels, ae_error *error) {
    json_t *choices = json_array();
    bool ok = ae_propose_columns(
        &(ae_column_proposal){run->config, rows, labels != NULL, true, run->listener, choices, NULL}, error);
    for (size_t i = 0; ok && i < json_array_size(choices); i++) {
        const json_t *choice = json_array_get(choices, i);
        const char *role = ae_json_get_text(choice, "role");
        ok = strcmp(role, ae_role_name(AE_NUMBER)) == 0 || strcmp(role, ae_role_name(AE_CATEGORY)) == 0 ||
             ae_say(run->listener, error, "note: %s is set aside (%s): %s.",
                    ae_describe_column(ae_json_get_text(choice, "name"),
                                       (size_t)ae_json_get_number(choice, "position"))
                        .text,
                    role, ae_json_get_text(choice, "reason"));
    }
    json_decref(choices);
    return ok;
}

/* The scaling that is fitted here only chooses the input units. The model's own comes later, from the rows
 * that are not held out. */
static bool propose(ae_training *run, ae_error *error) {
    ae_inputs *inputs = &run->inputs;
    ae_model trial = {.schema = run->model->schema};
    const char *comments[AE_KEY_COUNT];
    const bool ok =
        ae_propose_scale_key(run->config, &inputs->scaled[AE_TRAINING], error) &&
        ae_fit_input(run->config, &inputs->scaled[AE_TRAINING], &trial, error) &&
        ae_propose(run->config,
                   (ae_data_traits){inputs->files[AE_TRAINING]->rows, ae_schema_width(&trial.schema),
                                    ae_config_whole(run->config, AE_KEY_INPUT) == AE_INPUT_LOGISTIC},
                   comments, error);
    ae_bundle_clear(&trial.tensors);
    return ok;
}

/* A config is checked before the rows are read, unless it is incomplete until they have been. */
static bool read_rows(ae_training *run, const ae_data *rows, const ae_data *labels, bool proposes,
                      ae_error *error) {
    return (proposes || ae_recipe_check(run->config, error)) &&
           borrow_data(&run->inputs, rows, labels, error) &&
           (!proposes || propose_columns(run, rows, labels, error)) && ae_training_read(run, error) &&
           (!proposes || (propose(run, error) && ae_recipe_check(run->config, error) &&
                          ae_inputs_select_again(&run->inputs, run->config, &run->model->schema, error)));
}

static bool summarise(ae_training *run, double started, ae_result **result, ae_error *error) {
    ae_evaluation evaluation = {.pca_errors = {NAN, NAN, NAN}};
    bool ok = true;
    for (ae_set set = 0; ok && set < AE_SET_COUNT; set++) {
        evaluation.rows[set] = run->inputs.rows[set].count;
        ok = ae_span_error(ae_network_layers(&run->network), &run->inputs.rows[set], &evaluation.errors[set],
                           NULL, error);
    }
    json_t *summary =
        ok ? ae_summary_create(&evaluation, &run->model->shape, &run->device.compute, ae_now() - started)
           : NULL;
    if (run->model->masked.members)
        json_object_set_new(summary, "threshold",
                            json_real(ae_score_threshold(&run->model->calibration,
                                                         ae_config_number(run->config, AE_KEY_QUANTILE))));
    return ok && ae_result_create(result, summary, ae_summary_describe, error);
}

bool ae_fit_model(const ae_config *config, const ae_data *rows, const ae_data *labels, unsigned flags,
                  const ae_listener *listener, ae_model **model, ae_result **result, ae_error *error) {
    const double started = ae_now();
    ae_training *run = ae_alloc(1, sizeof *run, error);
    if (!run)
        return false;
    const bool ok =
        ae_training_open(run, config, listener, error) &&
        read_rows(run, rows, labels, flags & AE_FIT_PROPOSE && !ae_training_continues(run), error) &&
        ae_training_resolve(run, false, error) && ae_training_run(run, NULL, NULL, error) &&
        ae_training_calibrate(run, NULL, error) && summarise(run, started, result, error);
    if (ok) {
        free(run->model->path); /* of the model that it started from */
        run->model->path = NULL;
        *model = run->model;
        run->model = NULL;
    }
    ae_training_close(run);
    free(run);
    return ok;
}
