#include "infer/predictor.h"

void ae_predictor_init(ae_predictor *predictor, const ae_config *config, const ae_model *model) {
    *predictor = (ae_predictor){.config = config, .model = model};
}

void ae_predictor_close(ae_predictor *predictor, const ae_listener *listener) {
    for (size_t i = 0; i < predictor->uploaded_rbms; i++)
        ae_rbm_destroy(&predictor->rbms[i]);
    if (predictor->has_network)
        ae_network_destroy(&predictor->network);
    ae_device_session_close(&predictor->device, listener);
    *predictor = (ae_predictor){0};
}

void ae_predictor_start_device(ae_predictor *predictor) {
    if (!predictor->started)
        ae_device_session_start(&predictor->device, predictor->config);
    predictor->started = true;
}

ae_compute *ae_predictor_compute(ae_predictor *predictor, const ae_listener *listener, ae_error *error) {
    ae_predictor_start_device(predictor);
    return ae_device_session_ready(&predictor->device, false, listener, error) ? &predictor->device.compute
                                                                               : NULL;
}

const ae_network *ae_predictor_network(ae_predictor *predictor, ae_error *error) {
    ae_network *network = &predictor->network;
    ae_queue *queue = &predictor->device.compute.queue;
    predictor->has_network = predictor->has_network ||
                             (ae_network_create(network, queue, &predictor->model->shape, false, error) &&
                              ae_network_import(network, queue, &predictor->model->tensors, error));
    if (predictor->has_network)
        return network;
    ae_network_destroy(network);
    return NULL;
}

bool ae_predictor_rbms(ae_predictor *predictor, ae_rbm_stack *stack, ae_error *error) {
    const ae_model *model = predictor->model;
    ae_queue *queue = &predictor->device.compute.queue;
    for (size_t i = predictor->uploaded_rbms; i < stack->depth; i++) {
        ae_rbm *rbm = &predictor->rbms[i];
        if (!ae_rbm_create(rbm, queue, &model->shape, i, error) ||
            !ae_rbm_import(rbm, queue, i, &model->tensors, error)) {
            ae_rbm_destroy(rbm);
            return false;
        }
        predictor->uploaded_rbms++;
    }
    stack->rbms = predictor->rbms;
    stack->means = ae_bundle_find(&model->tensors, "rbms.%zu.visible_mean", stack->depth - 1)->data;
    return true;
}
