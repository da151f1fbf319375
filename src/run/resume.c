#include "run/resume.h"

#include <zlib.h>

#include "base/memory.h"
#include "base/notify.h"
#include "run/model_settings.h"
#include "run/result.h"

typedef enum {
    CHANGE_IGNORED, /* it changes no weight, or its effect is checked in another way */
    CHANGE_NOTED,   /* the run goes on with the new value */
    CHANGE_REFUSED
} change_policy;

static change_policy policy_of(ae_key key) {
    const ae_key_info *info = &AE_KEYS[key];
    if (!ae_key_is_of_runs(key) || (info->kind == AE_VALUE_PATH && key != AE_KEY_START) ||
        strcmp(info->section, "device") == 0 || key == AE_KEY_CHECKPOINT_SECONDS || key == AE_KEY_MEMORY ||
        key == AE_KEY_HEADER || key == AE_KEY_SEPARATOR || key == AE_KEY_DECIMAL || key == AE_KEY_ENCODING ||
        key == AE_KEY_TRANSPOSE || key == AE_KEY_TENSOR)
        return CHANGE_IGNORED;
    return strcmp(info->section, "data") == 0 || strcmp(info->section, "network") == 0 ||
                   key == AE_KEY_SEED || key == AE_KEY_OPTIMIZER || key == AE_KEY_BATCH_SIZE ||
                   key == AE_KEY_RBM_BATCH_SIZE || key == AE_KEY_RBM_METHOD ||
                   key == AE_KEY_RBM_TEMPERATURES || key == AE_KEY_RBM_KEEP || key == AE_KEY_MEMBERS ||
                   key == AE_KEY_MASKED_UNITS || key == AE_KEY_RAMPS || key == AE_KEY_MASKED_BATCH_SIZE
               ? CHANGE_REFUSED
               : CHANGE_NOTED;
}

typedef struct {
    char text[64];
} key_name;

static key_name name_of(ae_key key, size_t layer) {
    key_name name;
    if (ae_key_is_per_layer(key))
        snprintf(name.text, sizeof name.text, "%s.%zu.%s", AE_KEYS[key].section, layer, AE_KEYS[key].name);
    else
        snprintf(name.text, sizeof name.text, "%s.%s", AE_KEYS[key].section, AE_KEYS[key].name);
    return name;
}

/* Gives values that mean the same one spelling, so that they can be compared as text. */
static json_t *spell(const ae_value *value, ae_key key, const ae_model *model) {
    const ae_value_kind kind = AE_KEYS[key].kind;
    if (key == AE_KEY_LAYERS)
        return json_string(ae_architecture_describe(&model->shape).text);
    if (*value->text == '/' && !ae_is_list(AE_KEYS[key].kind))
        return json_string("a file");
    if (kind == AE_VALUE_INTEGER || kind == AE_VALUE_REAL || kind == AE_VALUE_SHARE_OR_PATH)
        return json_sprintf("%.15g", value->number);
    return json_string(value->text);
}

/* Held-out rows of the training file count with it. */
static unsigned checksum_of(const ae_inputs *inputs, ae_set file) {
    uLong sum = ae_view_checksum(&inputs->views[file]);
    for (ae_set set = 0; set < AE_TEST; set++)
        if (inputs->classes[set].bytes && inputs->scaled[set].subset.view == &inputs->views[file])
            sum = crc32_z(sum, inputs->classes[set].bytes, inputs->classes[set].size);
    return (unsigned)sum;
}

json_t *ae_run_facts(const ae_config *config, const ae_inputs *inputs, const ae_model *model) {
    json_t *settings = json_object(), *checksums = json_object();
    int failures = 0;
    for (ae_key key = 0; key < AE_KEY_COUNT; key++) {
        const bool layered = ae_key_is_per_layer(key);
        for (size_t layer = 0;
             policy_of(key) != CHANGE_IGNORED && layer < (layered ? ae_depth(&model->shape) : 1); layer++)
            failures |= json_object_set_new(
                settings, name_of(key, layer).text,
                spell(ae_config_layer_value(config, key, layered ? (int)layer : AE_ALL_LAYERS), key, model));
    }
    for (ae_set set = 0; set < AE_TEST; set++)
        if (inputs->files[set])
            failures |= json_object_set_new(checksums, ae_set_name(set),
                                            json_sprintf("%08x", checksum_of(inputs, set)));
    json_t *facts = json_pack("{so so sb}", "settings", settings, "data", checksums, "scaled_alike",
                              ae_scales_by_channel(model));
    if (!failures)
        return facts;
    json_decref(facts);
    return NULL;
}

bool ae_run_facts_upgrade(json_t *facts, ae_config *config, ae_error *error) {
    static const ae_key NEWER[] = {AE_KEY_SPLIT, AE_KEY_WINDOW, AE_KEY_SHORTCUT, AE_KEY_MASKED};
    json_t *settings = json_object_get(facts, "settings");
    if (json_object_get(settings, name_of(AE_KEY_BIASES, 0).text))
        return true;
    for (size_t i = 0; i < AE_COUNT(NEWER); i++)
        json_object_set_new(settings, name_of(NEWER[i], 0).text, json_string(AE_KEYS[NEWER[i]].fallback));
    return ae_config_choose(config, AE_KEY_BIASES, AE_BIASES_ZERO, error);
}

static bool refuse(ae_error *error) {
    const size_t used = strlen(error->message);
    snprintf(error->message + used, sizeof error->message - used,
             ". Undo the change, or start again with --force");
    return ae_fail_within(error, "cannot resume: ");
}

/* Whether the stage that a key belongs to has no steps left. */
static bool comes_too_late(const ae_resumption *change, ae_key key, size_t layer) {
    const ae_position *at = change->position;
    const bool ended = at->epoch && at->epoch >= change->epochs;
    const bool of_masked = strcmp(AE_KEYS[key].section, "masked") == 0;
    if (of_masked || at->layer == AE_MASKED_STAGE)
        return of_masked && at->layer != AE_MASKED_STAGE;
    if (ae_key_is_per_layer(key))
        return at->layer == AE_FINETUNING || layer < (size_t)at->layer ||
               (layer == (size_t)at->layer && ended && key != AE_KEY_RBM_EPOCHS);
    return at->layer == AE_FINETUNING && ended && key != AE_KEY_EPOCHS && key != AE_KEY_PATIENCE;
}

/* A key that the checkpoint lacks is newer than it. */
static bool compare_key(const ae_resumption *change, ae_key key, const ae_listener *listener,
                        ae_error *error) {
    const json_t *before = change->before, *now = change->now;
    for (size_t layer = 0; layer < (ae_key_is_per_layer(key) ? AE_MAX_DEPTH : 1); layer++) {
        const key_name name = name_of(key, layer);
        const char *old = json_string_value(json_object_get(json_object_get(before, "settings"), name.text)),
                   *new = json_string_value(json_object_get(json_object_get(now, "settings"), name.text));
        if (!old || !new || strcmp(old, new) == 0)
            continue;
        if (policy_of(key) == CHANGE_REFUSED || comes_too_late(change, key, layer)) {
            ae_error_set(error, AE_BAD_INPUT, "%s was '%s', and is now '%s'%s", name.text, old, new,
                         policy_of(key) == CHANGE_REFUSED ? "" : ", but that stage is over");
            return refuse(error);
        }
        if (!ae_say(listener, error, "note: %s was %s, and is %s from here on.", name.text, old, new))
            return false;
    }
    return true;
}

static bool compare_keys(const ae_resumption *change, const ae_listener *listener, ae_error *error) {
    for (ae_key key = 0; key < AE_KEY_COUNT; key++)
        if (!compare_key(change, key, listener, error))
            return false;
    return true;
}

/* With the rows and the fixed keys as they were, only shifts and flips can change the scaling. */
static bool compare_scaling(const ae_resumption *change, ae_error *error) {
    const json_t *before = json_object_get(change->before, "scaled_alike");
    if (!before || json_equal(before, json_object_get(change->now, "scaled_alike")))
        return true;
    ae_error_set(error, AE_BAD_INPUT,
                 "turning finetune.shift or finetune.flip on or off changes this data.scale, because moved "
                 "pixels must share one scaling");
    return refuse(error);
}

/* Keys that choose what is read come first, and then the data, so that a cause is named before its effect. */
bool ae_run_facts_compare(const ae_resumption *change, const ae_inputs *inputs, const ae_listener *listener,
                          ae_error *error) {
    const json_t *before = change->before, *now = change->now;
    for (ae_key key = 0; key < AE_KEY_COUNT; key++)
        if ((ae_is_list(AE_KEYS[key].kind) || key == AE_KEY_VALIDATION || key == AE_KEY_SPLIT ||
             key == AE_KEY_PATCH || key == AE_KEY_PATCHES || key == AE_KEY_CLASSIFIER ||
             key == AE_KEY_SEED) &&
            !compare_key(change, key, NULL, error))
            return false;
    for (ae_set set = 0; set < AE_TEST; set++)
        if (inputs->files[set] &&
            strcmp(ae_json_get_text(json_object_get(before, "data"), ae_set_name(set)),
                   ae_json_get_text(json_object_get(now, "data"), ae_set_name(set))) != 0) {
            ae_error_set(error, AE_BAD_INPUT,
                         "the rows of data.%s, in %s, %shave changed since the checkpoint", ae_set_name(set),
                         inputs->files[set]->path, inputs->classes[set].bytes ? "or their labels, " : "");
            return refuse(error);
        }
    /* The first pass is silent, so that no change is announced before another is refused. */
    return compare_keys(change, NULL, error) && compare_scaling(change, error) &&
           compare_keys(change, listener, error);
}
