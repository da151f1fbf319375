/* Completes a model whose masked networks are trained: keeps some training rows as neighbours, scales the
 * terms of the score, and finds its quantiles among the held-out rows. */
#ifndef AE_RUN_SCORE_BASIS_H
#define AE_RUN_SCORE_BASIS_H

#include "data/folds.h"
#include "engine/compute.h"
#include "store/model.h"

bool ae_fit_scores(ae_model *model, const ae_folds *folds, ae_compute *compute, ae_error *error);

/* Tells the listener if a threshold comes from too few rows for its quantile. A count of 0 is unknown. */
bool ae_note_few_rows(size_t rows, double quantile, const ae_listener *listener, ae_error *error);

#endif
