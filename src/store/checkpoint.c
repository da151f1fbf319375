#include "store/checkpoint.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "formats/safetensors.h"
#include "spec/limits.h"

enum { FORMAT_VERSION = 2 };
enum { LAYER, EPOCH, ERRORS, RATE = ERRORS + AE_SET_COUNT, SECONDS, HISTORY_COLUMNS };

#define STATE_FORM "{si sI sI sf sI sf sI sf sO}"

/* Only a run that has measured any gets this tensor. */
static bool add_pseudo_likelihoods(ae_bundle *tensors, const ae_history *history, ae_error *error) {
    bool any = false;
    for (size_t i = 0; i < history->count; i++)
        any = any || !isnan(history->epochs[i].pseudo_likelihood);
    double *values = any ? ae_bundle_add(tensors, (ae_tensor){AE_F64, 1, {history->count}, NULL}, error,
                                         "pseudo_likelihoods")
                         : NULL;
    for (size_t i = 0; values && i < history->count; i++)
        values[i] = history->epochs[i].pseudo_likelihood;
    return !any || values;
}

static bool add_history(ae_bundle *tensors, const ae_history *history, ae_error *error) {
    double *row = ae_bundle_add(tensors, (ae_tensor){AE_F64, 2, {history->count, HISTORY_COLUMNS}, NULL},
                                error, "history");
    for (size_t i = 0; row && i < history->count; i++, row += HISTORY_COLUMNS) {
        const ae_epoch *epoch = &history->epochs[i];
        row[LAYER] = epoch->layer;
        row[EPOCH] = epoch->epoch;
        memcpy(row + ERRORS, epoch->errors, sizeof epoch->errors);
        row[RATE] = epoch->learning_rate;
        row[SECONDS] = epoch->seconds;
    }
    return row && add_pseudo_likelihoods(tensors, history, error);
}

/* Only masked networks need version 2. */
static int version_of(const ae_snapshot *snapshot) {
    return ae_bundle_find(&snapshot->tensors, "masked.knots") ? 2 : 1;
}

bool ae_checkpoint_save(const char *path, ae_snapshot *snapshot, const ae_history *history, json_t *facts,
                        ae_error *error) {
    const ae_position *at = &snapshot->position;
    if (!add_history(&snapshot->tensors, history, error))
        return false;
    json_t *state = json_pack(STATE_FORM, "layer", at->layer, "epochs_done", (json_int_t)at->epoch,
                              "rows_done", (json_int_t)at->row, "error_sum", at->tally.sum, "error_rows",
                              (json_int_t)at->tally.rows, "seconds", at->seconds, "best_epoch",
                              (json_int_t)at->best_epoch, "best_error", at->best_error, "run", facts);
    char *text = json_dumps(state, JSON_COMPACT);
    json_t *metadata =
        text ? json_pack("{so ss so}", "format_version", json_sprintf("%d", version_of(snapshot)),
                         "checkpoint", text, "crc32", ae_safetensors_checksum(text, &snapshot->tensors))
             : NULL;
    const bool ok =
        metadata ? ae_safetensors_write(path, &snapshot->tensors, metadata, error) : ae_out_of_memory(error);
    json_decref(metadata);
    json_decref(state);
    free(text);
    return ok;
}

static bool damaged(const char *part, ae_error *error) {
    return ae_fail(error, AE_BAD_INPUT, "is damaged: %s", part);
}

static bool read_history(ae_checkpoint *checkpoint, ae_error *error) {
    const ae_tensor *tensor = ae_bundle_find(&checkpoint->snapshot.tensors, "history"),
                    *pseudo = ae_bundle_find(&checkpoint->snapshot.tensors, "pseudo_likelihoods");
    bool ok =
        (tensor && tensor->type == AE_F64 && tensor->rank == 2 && tensor->shape[1] == HISTORY_COLUMNS) ||
        damaged("it has no history", error);
    for (size_t i = 0; ok && i < tensor->shape[0]; i++) {
        const double *row = (const double *)tensor->data + i * HISTORY_COLUMNS;
        ok = ((row[LAYER] >= AE_MASKED_STAGE && row[LAYER] < AE_MAX_DEPTH && row[EPOCH] >= 1 &&
               row[EPOCH] <= INT_MAX) ||
              damaged("its history makes no sense", error)) &&
             ae_history_add(&checkpoint->history,
                            (ae_epoch){(int)row[LAYER],
                                       (int)row[EPOCH],
                                       {row[ERRORS], row[ERRORS + 1], row[ERRORS + 2]},
                                       row[RATE],
                                       row[SECONDS],
                                       ae_tensor_is_vector(pseudo, AE_F64, tensor->shape[0])
                                           ? ((const double *)pseudo->data)[i]
                                           : NAN},
                            error);
    }
    return ok;
}

static bool read_state(ae_checkpoint *checkpoint, const char *text, ae_error *error) {
    ae_position *at = &checkpoint->snapshot.position;
    json_t *state = json_loads(text, 0, NULL);
    json_int_t epoch = 0, row = 0, tallied = 0, best = 0;
    const bool ok =
        json_unpack(state, STATE_FORM, "layer", &at->layer, "epochs_done", &epoch, "rows_done", &row,
                    "error_sum", &at->tally.sum, "error_rows", &tallied, "seconds", &at->seconds,
                    "best_epoch", &best, "best_error", &at->best_error, "run", &checkpoint->facts) == 0 &&
        at->layer >= AE_MASKED_STAGE && at->layer < AE_MAX_DEPTH && best >= 0 && best <= epoch &&
        epoch < INT_MAX && tallied >= 0 && tallied <= row;
    json_decref(state);
    at->epoch = (size_t)epoch;
    at->row = (size_t)row;
    at->tally.rows = (size_t)tallied;
    at->best_epoch = (size_t)best;
    return ok || damaged("its position makes no sense", error);
}

static bool interpret(ae_checkpoint *checkpoint, json_t *metadata, ae_error *error) {
    const char *version, *state;
    if (json_unpack(metadata, "{ss ss}", "format_version", &version, "checkpoint", &state) != 0)
        return ae_fail(error, AE_BAD_INPUT, "is damaged, or is no aetrain checkpoint");
    if (!ae_check_format_version(version, FORMAT_VERSION, error))
        return false;
    json_t *checksum = ae_safetensors_checksum(state, &checkpoint->snapshot.tensors);
    const bool whole = json_equal(checksum, json_object_get(metadata, "crc32"));
    json_decref(checksum);
    return (whole || damaged("its checksum is wrong", error)) && read_state(checkpoint, state, error) &&
           read_history(checkpoint, error);
}

bool ae_checkpoint_load(const char *path, ae_checkpoint *checkpoint, ae_error *error) {
    json_t *metadata;
    const bool ok = ae_safetensors_read(path, &checkpoint->snapshot.tensors, &metadata, error) &&
                    (interpret(checkpoint, metadata, error) || ae_fail_within(error, "%s ", path));
    json_decref(metadata);
    return ok;
}

void ae_checkpoint_clear(ae_checkpoint *checkpoint) {
    ae_bundle_clear(&checkpoint->snapshot.tensors);
    ae_history_clear(&checkpoint->history);
    json_decref(checkpoint->facts);
    *checkpoint = (ae_checkpoint){0};
}
