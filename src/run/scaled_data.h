/* Takes one set of rows from a view to the network: it gathers their statistics, checks them against the
 * model, and scales them as the device reads them. */
#ifndef AE_RUN_SCALED_DATA_H
#define AE_RUN_SCALED_DATA_H

#include "data/scaling.h"
#include "engine/rows.h"
#include "store/model.h"

/* Zeroed means "no rows". It must stay where it is while rows made from it live. */
typedef struct {
    ae_subset subset;
    ae_column_statistics statistics;
    ae_scaling scaling;
    double *row;    /* scratch */
    bool read_once; /* a caller sets this if the rows go through the network only once */
} ae_scaled_data;

/* Close it even if this fails. */
bool ae_scaled_data_open(ae_scaled_data *scaled, ae_subset subset, ae_error *error);
void ae_scaled_data_close(ae_scaled_data *scaled);

static inline ae_scaling ae_model_scaling(const ae_model *model) {
    return (ae_scaling){model->offset, model->scale, model->mean};
}

/* Refuses values too large to compute with. Tells the listener of gaps, of unseen categories, and of values
 * that logistic units do not expect. `which` is a word for the set, with a space after it, or "". */
bool ae_scaled_data_check(const ae_scaled_data *scaled, const ae_model *model, const char *which,
                          const ae_listener *listener, ae_error *error);

/* Makes rows for the device, with the model's scaling. The caller destroys them, even on failure. */
bool ae_scaled_data_rows(ae_scaled_data *scaled, const ae_model *model, ae_compute *compute, ae_rows *rows,
                         ae_error *error);

#endif
