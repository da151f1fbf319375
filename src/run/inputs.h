/* Reads a run's training, validation and test rows as the [data] keys say, and gives them to the device. */
#ifndef AE_RUN_INPUTS_H
#define AE_RUN_INPUTS_H

#include "config/config.h"
#include "run/upload.h"
#include "spec/history.h"

/* Starts zeroed, and must stay where it is. Held-out rows of the training file have no file or view of their
 * own. */
typedef struct {
    ae_data *files[AE_SET_COUNT], *labels[AE_SET_COUNT];
    ae_view views[AE_SET_COUNT], label_views[AE_SET_COUNT];
    ae_host_buffer split;
    ae_tails *tails; /* under robust scaling: those of the training and validation views */
    ae_host_buffer
        classes[AE_SET_COUNT]; /* a classifier's, or else any batches, as ae_labelling_number gives them */
    size_t batches;
    ae_scaled_data scaled[AE_SET_COUNT];
    ae_rows rows[AE_SET_COUNT];
} ae_inputs;

/* If `schema` is empty, the training rows and the config fill it in. It must outlive the inputs. Training
 * rows and labels that are already there stand for their keys. Clear them even if this fails. */
bool ae_inputs_read(ae_inputs *inputs, const ae_config *config, ae_schema *schema, ae_error *error);

/* Follows a validation share or a robust scale that was set only after the inputs were read, without reading
 * them again. The schema, which must have been empty then, gets the categories and classes of the rows that
 * remain. */
bool ae_inputs_select_again(ae_inputs *inputs, const ae_config *config, ae_schema *schema, ae_error *error);

/* Checks each set against the model, and gives it to the device. */
bool ae_inputs_upload(ae_inputs *inputs, ae_compute *compute, const ae_model *model,
                      const ae_listener *listener, ae_error *error);
void ae_inputs_clear(ae_inputs *inputs);

#endif
