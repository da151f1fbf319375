#include "run/masked.h"

#include "base/memory.h"
#include "base/notify.h"
#include "data/knots.h"
#include "store/masked.h"

/* Gives the key's value, which is `choice` if it was auto. */
static size_t settle(ae_config *config, ae_key key, size_t choice, bool *ok, ae_error *error) {
    *ok = *ok && (!ae_config_is_default(config, key) || ae_config_resolve(config, key, error, "%zu", choice));
    return ae_config_whole(config, key);
}

static size_t clamp(size_t value, size_t low, size_t high) {
    return ae_min(ae_max(value, low), high);
}

/* Small tables get a thousand steps, and larger ones a few thousand. Past that the time grows with the
 * rows. */
bool ae_masked_resolve(ae_masked_recipe *recipe, ae_config *config, const ae_model *model, size_t rows,
                       ae_error *error) {
    enum { MANY_ROWS = 50000, FEWEST_EPOCHS = 2 };
    const ae_schema *schema = &model->schema;
    if (!ae_config_whole(config, AE_KEY_MASKED) || ae_classifies(&model->shape))
        return true;
    if (ae_schema_width(schema) > AE_MAX_MASKED_WIDTH) {
        ae_error_set(
            error, AE_BAD_INPUT,
            "masked networks take at most %d features, and these rows have %zu; set network.masked = no",
            AE_MAX_MASKED_WIDTH, ae_schema_width(schema));
        return ae_config_blame_key(config, AE_KEY_MASKED, error);
    }
    size_t numbers = 0;
    for (size_t i = 0; i < schema->count; i++)
        numbers += (schema->columns[i].role == AE_NUMBER) * ae_window(schema);
    bool ok = true;
    recipe->members = settle(config, AE_KEY_MEMBERS, rows < MANY_ROWS ? 5 : 1, &ok, error);
    const bool is_plain = ae_schema_find(schema, AE_CATEGORY) == SIZE_MAX && ae_window(schema) == 1;
    recipe->units = settle(config, AE_KEY_MASKED_UNITS,
                           recipe->members == 1 ? 128
                           : is_plain           ? 64
                                                : 96,
                           &ok, error);
    recipe->ramps = settle(config, AE_KEY_RAMPS, clamp(96 / ae_max(numbers, 1), 1, 16), &ok, error);
    const size_t batch =
                     settle(config, AE_KEY_MASKED_BATCH_SIZE,
                            ae_divide_up(rows, ae_divide_up(rows, rows < MANY_ROWS ? 64 : 256)), &ok, error),
                 steps_an_epoch = ae_divide_up(rows, ae_max(batch, 1)),
                 steps = clamp(50 * steps_an_epoch, 1000, rows < MANY_ROWS ? 2200 : 6000);
    recipe->training =
        (ae_masked_options){settle(config, AE_KEY_MASKED_EPOCHS,
                                   ae_max(ae_divide_up(steps, steps_an_epoch), FEWEST_EPOCHS), &ok, error),
                            batch, ae_config_number(config, AE_KEY_MASKED_LEARNING_RATE)};
    return ok;
}

static bool shape_networks(const ae_masked_recipe *recipe, const ae_view *view, ae_model *model,
                           ae_error *error) {
    ae_tensor knots = {AE_F32, 2, {model->schema.features, recipe->ramps + 1}, NULL};
    return (knots.data = ae_bundle_add(&model->tensors, knots, error, "masked.knots")) &&
           ae_choose_knots(view, ae_model_scaling(model), recipe->ramps + 1, knots.data, error) &&
           ae_masked_shape_create(&model->masked, &model->schema, recipe->members, recipe->units, &knots,
                                  error);
}

static bool train(const ae_masked_recipe *recipe, const ae_trainer *trainer, const ae_network *network,
                  const ae_folds *folds, ae_error *error) {
    ae_masked_networks networks;
    ae_rows rows = {0};
    const bool ok = ae_masked_create(&networks, &trainer->compute->queue, folds->shape, error) &&
                    ae_rows_open(&rows, trainer->compute, ae_folds_source(folds), error) &&
                    ae_train_masked(trainer, &networks, network, &rows, &recipe->training, error);
    ae_rows_destroy(&rows);
    ae_masked_destroy(&networks);
    return ok;
}

static bool restore(const ae_bundle *snapshot, ae_model *model, ae_error *error) {
    char prefix[32];
    bool ok = true;
    for (size_t member = 0; ok && member < model->masked.members; member++) {
        snprintf(prefix, sizeof prefix, "masked.%zu.", member);
        ok = ae_bundle_copy(snapshot, prefix, &model->tensors, error);
    }
    return ok && (ae_has_masked_layers(&model->tensors, &model->masked) ||
                  ae_fail(error, AE_BAD_INPUT, "the checkpoint's masked networks do not fit this run"));
}

bool ae_masked_run(const ae_masked_recipe *recipe, const ae_trainer *trainer, const ae_network *network,
                   const ae_view *view, ae_model *model, ae_folds *folds, ae_error *error) {
    const bool had_some = model->masked.members > 0;
    ae_model_drop_masked(model);
    if (!recipe->members)
        return !had_some || ae_say(trainer->listener, error,
                                   "note: the masked networks of network.start are left out. To train them "
                                   "anew, set network.masked = yes.");
    *folds = (ae_folds){view, &model->masked, .scaling = ae_model_scaling(model)};
    const ae_snapshot *resumed = trainer->resumed;
    return shape_networks(recipe, view, model, error) && ae_folds_deal(folds, error) &&
           (resumed && resumed->position.layer != AE_MASKED_STAGE
                ? restore(&resumed->tensors, model, error)
                : train(recipe, trainer, network, folds, error));
}
