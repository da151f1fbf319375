#include "spec/history.h"

#include "base/memory.h"

bool ae_history_add(ae_history *history, ae_epoch epoch, ae_error *error) {
    ae_epoch *epochs = ae_resize(history->epochs, history->count + 1, sizeof *epochs, error);
    if (!epochs)
        return false;
    history->epochs = epochs;
    epochs[history->count++] = epoch;
    return true;
}

void ae_history_clear(ae_history *history) {
    free(history->epochs);
    *history = (ae_history){0};
}

const char *ae_stage_name(int layer) {
    return layer == AE_FINETUNING ? "finetune" : layer == AE_MASKED_STAGE ? "masked" : "pretrain";
}

const char *ae_set_name(ae_set set) {
    static const char *const NAMES[AE_SET_COUNT] = {"train", "validation", "test"};
    return NAMES[set];
}
