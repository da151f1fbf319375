/* A run's rows: from the [data] keys to the host, and from there to the device. */
#ifndef AE_API_INPUTS_H
#define AE_API_INPUTS_H

#include "base/history.h"
#include "config/config.h"
#include "data/scaling.h"
#include "ops/rows.h"
#include "store/model.h"

typedef struct {
    ae_data *files[AE_SET_COUNT];
    uint32_t *split;
    ae_subset subsets[AE_SET_COUNT];
    ae_rows rows[AE_SET_COUNT];
} ae_inputs;

/* `inputs` starts zeroed. Clear it even if this fails. */
bool ae_inputs_read(ae_inputs *inputs, const ae_config *config, ae_error *error);
bool ae_inputs_upload(ae_inputs *inputs, ae_queue *queue, const ae_model *model, ae_error *error);
void ae_inputs_clear(ae_inputs *inputs);

static inline ae_scaling ae_model_scaling(const ae_model *model) {
    return (ae_scaling){model->offset, model->scale};
}

/* Fails unless the data is as wide as the model's input. */
bool ae_data_suits(const ae_data *data, const ae_model *model, ae_error *error);

/* Tells the listener if the first rows, once scaled, are far from what logistic input units expect. */
bool ae_note_odd_scale(const ae_data *data, const ae_model *model, const ae_listener *listener,
                       ae_error *error);

/* Creates `rows`, which the caller destroys even on failure. */
bool ae_upload_rows(ae_queue *queue, ae_subset subset, ae_scaling scaling, ae_rows *rows, ae_error *error);

#endif
