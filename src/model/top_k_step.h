/* The training step of a top-k sparse autoencoder: one wide code, and a linear decoder whose rows keep the
 * length 1. Only the encoder's product is dense. The decoder, the backward pass and both gradients read k
 * entries of each row. engine/gpu/top_k_launches.c knows the step by the order of its ops. */
#ifndef AE_MODEL_TOP_K_STEP_H
#define AE_MODEL_TOP_K_STEP_H

#include "model/backprop.h"

/* Plans it on an opened step. The objective's span is the code and the output. */
bool ae_top_k_plan_step(const ae_objective *objective, ae_training_step *step, ae_update_rule rule,
                        ae_error *error);

/* Gives the decoder's rows the length 1. `squares` has one column, and a row for each of those. */
void ae_ops_add_normalising(ae_ops *ops, ae_matrix weights, ae_matrix squares);

#endif
