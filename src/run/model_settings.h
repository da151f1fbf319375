/* A model's scaling and layers, from the config and the training rows, or from the model that a run starts
 * with. */
#ifndef AE_RUN_MODEL_SETTINGS_H
#define AE_RUN_MODEL_SETTINGS_H

#include "config/config.h"
#include "run/upload.h"

/* The autoencoder that the [network] keys describe, with no layers if they list none. "auto" input is
 * logistic. */
ae_architecture ae_shape_of_config(const ae_config *config, size_t features);

/* Sets data.scale, if it is auto, to what suits the rows best. That may be robust, which auto never comes to.
 */
bool ae_propose_scale_key(ae_config *config, const ae_scaled_data *training, ae_error *error);

/* Fits the scaling to the training rows and chooses the input units. The model has only its schema so far. */
bool ae_fit_input(ae_config *config, const ae_scaled_data *training, ae_model *model, ae_error *error);

/* Gives a model that has only its schema its scaling and shape, or holds a whole one against the config.
 * Either way, the config then names the model's units. */
bool ae_shape_model(ae_config *config, const ae_scaled_data *training, ae_model *model, ae_error *error);

/* Whether all pixels of each channel share one scaling, as shifts and flips make them. True without pictures.
 */
bool ae_scales_by_channel(const ae_model *model);

/* The units that network.input names, where auto counts as logistic; and whether network.code is topk. */
ae_units ae_input_units(const ae_config *config);
bool ae_wants_top_k(const ae_config *config);

#endif
