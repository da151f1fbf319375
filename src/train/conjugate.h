/* Polak and Ribière's conjugate gradient on one batch. The vectors stay on the device, and the host sees only
 * sums. */
#ifndef AE_TRAIN_CONJUGATE_H
#define AE_TRAIN_CONJUGATE_H

#include "model/step.h"

enum { AE_CONJUGATE_PLANS = 4 };

/* It must stay where it is. */
typedef struct {
    ae_training_step *step;
    size_t line_searches;
    ae_arena memory; /* all that one batch leaves to the next: the length of its first step */
    /* Private. */
    ae_matrix first_step, origin, direction, old_gradient, sums[2];
    ae_arena vectors;
    ae_plan *plans[AE_CONJUGATE_PLANS];
} ae_conjugate;

/* `step` has been planned under AE_KEEP_GRADIENT. Close this even if it fails. */
bool ae_conjugate_open(ae_conjugate *self, ae_training_step *step, const ae_arena *parameters,
                       size_t line_searches, ae_error *error);
void ae_conjugate_close(ae_conjugate *self);

/* Descends on the batch that the step has just run, starting downhill. */
bool ae_conjugate_descend(ae_conjugate *self, ae_error *error);

#endif
