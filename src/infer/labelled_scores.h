/* Measures the ROC AUC of anomaly scores against labels, one of which is the anomalous one. */
#ifndef AE_INFER_LABELLED_SCORES_H
#define AE_INFER_LABELLED_SCORES_H

#include "aetrain.h"
#include "base/host_buffer.h"
#include "spec/schema.h"

/* Starts zeroed. */
typedef struct {
    bool named;            /* class 0 is the label that the user named, and class 1 is every other */
    ae_host_buffer scored; /* the rows that have a score and a label, while there are at most two classes */
    size_t row_count;      /* of those */
    size_t class_count;
    struct {
        char *key;
        ae_phrase label;
        size_t size;
    } classes[2];
} ae_auc;

/* `anomalous` is a label, or NULL to have one chosen. Close it even if this fails. */
bool ae_auc_open(ae_auc *auc, const char *anomalous, size_t rows, size_t budget, ae_error *error);
void ae_auc_close(ae_auc *auc);

bool ae_auc_add(ae_auc *auc, const char *label, double score, ae_error *error);

/* Gives NaN and NULL if there is no area. Tells the listener why, and of a label that was a guess. */
bool ae_auc_measure(ae_auc *auc, const ae_listener *listener, double *area, const char **anomalous,
                    ae_error *error);

#endif
