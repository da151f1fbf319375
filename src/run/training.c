#include "run/training.h"

#include "analysis/shortcut.h"
#include "base/memory.h"
#include "base/notify.h"
#include "base/plural.h"
#include "engine/choice.h"
#include "run/batches.h"
#include "run/evaluation.h"
#include "run/ranks.h"
#include "run/resume.h"
#include "run/score_basis.h"

/* Keeps the notes for the report. Ranks can only stop together, which is between blocks, so their wish to
 * stop at a message waits for that. */
static int pass_on(const ae_event *event, void *user) {
    static const char NOTE[] = "note: ";
    ae_training *run = user;
    ae_error ignored;
    if (event->kind == AE_EVENT_MESSAGE && strncmp(event->text, NOTE, strlen(NOTE)) == 0)
        json_array_append_new(run->notes, json_string(event->text + strlen(NOTE)));
    const bool stops = !ae_notify(run->callers_listener, event, &ignored);
    run->stop_wanted |= stops;
    return run->communicator.others ? run->stop_wanted && !event->text : stops;
}

bool ae_training_open(ae_training *run, const ae_config *config, const ae_listener *listener,
                      ae_error *error) {
    *run = (ae_training){.listener = &run->own_listener,
                         .communicator = ae_joined_ranks(),
                         .own_listener = {pass_on, run},
                         .callers_listener = listener,
                         .notes = json_array()};
    ae_device_session_start(&run->device, config);
    return (run->config = ae_config_copy(config, error));
}

void ae_training_close(ae_training *run) {
    ae_history_clear(&run->history);
    ae_network_destroy(&run->network);
    ae_folds_clear(&run->folds);
    ae_inputs_clear(&run->inputs);
    ae_model_free(run->model);
    ae_precompiler_close(&run->precompiler);
    ae_device_session_close(&run->device, run->listener);
    json_decref(run->facts);
    json_decref(run->notes);
    ae_config_free(run->config);
}

bool ae_training_read(ae_training *run, ae_error *error) {
    if (!ae_training_continues(run))
        run->model = ae_alloc(1, sizeof *run->model, error);
    else if (!(run->model = ae_model_read(ae_config_text(run->config, AE_KEY_START), error)))
        return ae_config_blame_key(run->config, AE_KEY_START, error);
    const ae_value *classifier = &run->config->values[0][AE_KEY_CLASSIFIER];
    if (run->model && run->model->schema.classes.category_count && classifier->given &&
        classifier->number == 0) {
        ae_error_set(error, AE_BAD_INPUT,
                     "network.classifier is no, and the model in network.start is a classifier");
        return ae_config_blame(classifier, error);
    }
    return run->model && ae_inputs_read(&run->inputs, run->config, &run->model->schema, error);
}

bool ae_training_resolve(ae_training *run, bool with_facts, ae_error *error) {
    return ae_recipe_resolve(&run->recipe, run->config, &run->inputs.scaled[AE_TRAINING], run->model,
                             error) &&
           (!(with_facts || run->communicator.others) ||
            (run->facts = ae_run_facts(run->config, &run->inputs, run->model)) || ae_out_of_memory(error));
}

/* Ranks that took different steps would wait for each other for ever. */
static bool check_ranks(const ae_training *run, const ae_snapshot *resumed, ae_error *error) {
    if (!run->communicator.others)
        return true;
    const ae_position at = resumed ? resumed->position : (ae_position){0};
    char *facts = json_dumps(run->facts, JSON_COMPACT);
    char *text = ae_format(error, "%s %zu %d %zu %zu", facts ? facts : "",
                           run->inputs.scaled[AE_TEST].subset.count, at.layer, at.epoch, at.row);
    const bool ok =
        text && ae_communicator_agree(&run->communicator, text, "its settings, rows or checkpoint", error) &&
        ae_say(run->listener, error, "ranks: %zu, which share each batch", 1 + run->communicator.others);
    free(facts);
    free(text);
    return ok;
}

static bool announce_classes(const ae_training *run, ae_error *error) {
    enum { MOST = 20 };
    const ae_column *classes = &run->model->schema.classes;
    char names[MOST * 32] = "";
    for (size_t i = 0, used = 0; i < ae_min(classes->category_count, MOST); i++)
        used += (size_t)snprintf(names + used, sizeof names - used, "%s%.24s", i ? ", " : "",
                                 classes->categories[i]);
    return !classes->category_count ||
           (ae_say(run->listener, error, "classes: %s%s", names,
                   classes->category_count > MOST ? " and more" : "") &&
            (2 * classes->category_count <= run->inputs.scaled[AE_TRAINING].subset.count ||
             ae_say(run->listener, error,
                    "note: the labels make %zu classes, so most have one row. Are they measurements?",
                    classes->category_count)));
}

static bool announce(const ae_training *run, ae_error *error) {
    const ae_scaled_data *scaled = run->inputs.scaled;
    const ae_architecture *shape = &run->model->shape;
    const ae_masked_recipe *masked = &run->recipe.masked;
    const bool repeats = shape->widths[1] == shape->widths[0] || ae_code_width(shape) == shape->widths[0];
    return ae_say(run->listener, error,
                  "data: %zu training, %zu validation and %zu test rows of %zu column%s; scale = %s",
                  scaled[AE_TRAINING].subset.count, scaled[AE_VALIDATION].subset.count,
                  scaled[AE_TEST].subset.count, AE_COUNTED(run->model->schema.cells),
                  ae_training_continues(run) ? "the model's" : ae_config_text(run->config, AE_KEY_SCALE)) &&
           ae_say(run->listener, error, "network: %s, %s input, %s code, %s%zu weights%s",
                  ae_architecture_describe(shape).text, ae_config_text(run->config, AE_KEY_INPUT),
                  ae_config_text(run->config, AE_KEY_CODE), shape->shortcut ? "a shortcut, " : "",
                  ae_weight_count(shape) >> ae_config_whole(run->config, AE_KEY_TIED),
                  ae_training_continues(run)
                      ? "; the model in network.start decides the columns and scaling, and is not pretrained"
                      : "") &&
           (!masked->members ||
            ae_say(run->listener, error, "masked networks: %zu, each with two layers of %zu units",
                   masked->members, masked->units)) &&
           (!repeats || shape->widths[0] == 1 ||
            ae_say(run->listener, error,
                   "note: network.layers repeats the input's width. It should list neither the "
                   "input nor the decoder.")) &&
           announce_classes(run, error) &&
           (!ae_training_continues(run) || run->recipe.finetune.epochs ||
            ae_say(run->listener, error,
                   "note: with network.start and finetune.epochs = 0, nothing is trained. To pretrain for "
                   "longer, use --resume.")) &&
           (!run->recipe.finetune.patience || scaled[AE_VALIDATION].subset.count ||
            ae_say(run->listener, error, "note: finetune.patience has no effect without data.validation."));
}

/* The model keeps no batches, since their mean goes into a bias when training ends. */
static bool create_network(ae_training *run, ae_error *error) {
    ae_queue *queue = &run->device.compute.queue;
    ae_architecture shape = run->model->shape;
    shape.batches = run->inputs.batches;
    if (!ae_network_create(&run->network, queue, &shape, ae_config_whole(run->config, AE_KEY_TIED), error))
        return false;
    float *shares =
        shape.batches ? ae_batch_shares(&run->inputs.classes[AE_TRAINING], shape.batches, error) : NULL;
    const bool ok =
        !shape.batches ||
        (shares &&
         ae_matrix_write(queue, run->network.layers[ae_depth(&shape)].batch_shares, shares, error) &&
         ae_say(run->listener, error, "batches: %zu, of which the decoder is told in training",
                shape.batches));
    free(shares);
    return ok;
}

static bool prepare_device(ae_training *run, ae_error *error) {
    ae_compute *compute = &run->device.compute;
    if (!ae_device_session_ready(&run->device, true, run->listener, error))
        return false;
    ae_precompiler_start(&run->precompiler, compute);
    compute->communicator = run->communicator;
    return announce(run, error) &&
           ae_config_resolve(run->config, AE_KEY_ENGINE, error, "%s", ae_compute_engine_name(compute)) &&
           ae_config_resolve(run->config, AE_KEY_PRECISION, error, "%s",
                             ae_precision_name(compute->precision)) &&
           ae_recipe_fits(&run->recipe, &run->model->shape, &run->inputs, compute, error) &&
           create_network(run, error) &&
           ae_inputs_upload(&run->inputs, compute, run->model, run->listener, error) &&
           (ae_rows_stay(&run->inputs.rows[AE_TRAINING]) ||
            ae_source_is_sparse(&run->inputs.rows[AE_TRAINING].source) ||
            ae_window(&run->model->schema) > 1 ||
            ae_say(run->listener, error, "the training rows are streamed, to stay within run.memory"));
}

static bool pretrains_last(const ae_training *run, const ae_snapshot *resumed) {
    return !run->recipe.finetune.epochs && !ae_training_continues(run) &&
           !(resumed && resumed->position.layer == AE_FINETUNING) &&
           ae_pretrained_depth(run->recipe.pretrain, ae_depth(&run->model->shape));
}

static bool start_top_k(ae_training *run, const ae_trainer *trainer, ae_error *error) {
    const ae_model *model = run->model;
    const size_t width = model->shape.widths[0], features = model->schema.features;
    float *means = ae_alloc(width, sizeof *means, error);
    for (size_t j = 0; means && j < width; j++)
        means[j] = (float)ae_scale_value(ae_model_scaling(model), j % features, model->mean[j % features]);
    const bool ok = means && ae_start_top_k(trainer, &run->network, means, error);
    free(means);
    return ok;
}

static bool start_network(ae_training *run, const ae_trainer *trainer, ae_error *error) {
    const ae_model *model = run->model;
    if (ae_training_continues(run))
        return ae_network_import(&run->network, &trainer->compute->queue, &model->tensors, error);
    if (model->shape.active)
        return start_top_k(run, trainer, error);
    return ae_pretrain(trainer, &run->network, run->inputs.rows, run->recipe.pretrain, error) &&
           (!ae_are_counts(model->shape.input) ||
            ae_config_whole(run->config, AE_KEY_BIASES) != AE_BIASES_DATA ||
            ae_start_counts(trainer, &run->network, model->mean, error));
}

/* A fine-tuning that is resumed has its start behind it. */
static bool finetune(ae_training *run, const ae_trainer *trainer, ae_error *error) {
    ae_finetune_options *options = &run->recipe.finetune;
    options->start_counts = run->model->shape.shortcut && !ae_training_continues(run);
    const bool starts_as_pca = options->start_counts && options->epochs &&
                               !(trainer->resumed && trainer->resumed->position.layer == AE_FINETUNING);
    return (!starts_as_pca || ae_start_as_pca(&run->network, &run->inputs.rows[AE_TRAINING], error)) &&
           ae_finetune(trainer, &run->network, run->inputs.rows, options, error);
}

bool ae_training_run(ae_training *run, ae_checkpointer *checkpointer, const ae_snapshot *resumed,
                     ae_error *error) {
    ae_trainer trainer = {&run->device.compute, ae_config_whole(run->config, AE_KEY_SEED),
                          run->listener,        &run->history,
                          checkpointer,         resumed,
                          &run->model->tensors, pretrains_last(run, resumed)};
    ae_queue *queue = &trainer.compute->queue;
    if (!check_ranks(run, resumed, error) || !prepare_device(run, error) ||
        !ae_masked_run(&run->recipe.masked, &trainer, &run->network, &run->inputs.views[AE_TRAINING],
                       run->model, &run->folds, error))
        return false;
    trainer.resumed = resumed && resumed->position.layer == AE_MASKED_STAGE ? NULL : resumed;
    const bool ready = start_network(run, &trainer, error);
    ae_model_drop_layers(run->model);
    return ready && finetune(run, &trainer, error) &&
           ae_network_merge_batches(&run->network, trainer.compute, error) &&
           ae_network_export(&run->network, queue, &run->model->tensors, error);
}

bool ae_training_calibrate(ae_training *run, ae_evaluation *evaluation, ae_error *error) {
    if (!ae_model_calibrate(run->model, &run->network, &run->inputs, evaluation, error))
        return false;
    run->model->calibration.share = ae_config_number(run->config, AE_KEY_QUANTILE);
    run->model->calibration.has_share = run->model->masked.members > 0;
    return (!run->model->masked.members ||
            (ae_fit_scores(run->model, &run->folds, &run->device.compute, error) &&
             ae_note_few_rows(run->model->calibration.score_rows,
                              ae_config_number(run->config, AE_KEY_QUANTILE), run->listener, error)));
}
