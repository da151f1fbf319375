/* A predictor holds a device and a model's weights on it, so that many calls on different data can share
 * them. The device is opened, and each set of weights is uploaded, when a call first needs it. */
#ifndef AE_INFER_PREDICTOR_H
#define AE_INFER_PREDICTOR_H

#include "infer/rbm_stack.h"
#include "model/network.h"
#include "run/device_session.h"

/* It serves one call at a time, and must stay where it is until it is closed. */
struct ae_predictor {
    const ae_config *config; /* which gives the [device] keys and run.memory, until the device is open */
    const ae_model *model;
    ae_device_session device;
    ae_network network;
    ae_rbm rbms[AE_MAX_DEPTH];
    size_t uploaded_rbms; /* counted from the first */
    bool started, has_network;
    struct ae_predictions *predictions; /* what infer/predict.h keeps between calls, or NULL */
};

/* What one call on a predictor is asked to do. */
typedef struct {
    const ae_config *config; /* which gives the [apply] and [data] keys */
    const ae_data *data;     /* NULL for a call that takes no rows */
    const char *path;        /* of the output, or NULL for an array in the result */
    const ae_listener *listener;
} ae_request;

/* The form of a function that serves a request. */
typedef bool ae_inference(ae_predictor *predictor, const ae_request *request, ae_result **result,
                          ae_error *error);

/* The config and the model must outlive the predictor. This does not touch the device. */
void ae_predictor_init(ae_predictor *predictor, const ae_config *config, const ae_model *model);

/* Releases the device, after telling the listener the profile if there is one. */
void ae_predictor_close(ae_predictor *predictor, const ae_listener *listener);

/* Starts opening the device on another thread, unless that has been done, so that the caller can read its
 * data meanwhile. */
void ae_predictor_start_device(ae_predictor *predictor);

/* Waits for the device, and tells the listener which it is. Returns NULL on failure. */
ae_compute *ae_predictor_compute(ae_predictor *predictor, const ae_listener *listener, ae_error *error);

/* These two need the device to be ready. The second fills in a stack whose depth has been chosen. */
const ae_network *ae_predictor_network(ae_predictor *predictor, ae_error *error);
bool ae_predictor_rbms(ae_predictor *predictor, ae_rbm_stack *stack, ae_error *error);

#endif
