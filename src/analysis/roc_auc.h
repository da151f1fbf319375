/* How well scores tell two classes apart. */
#ifndef AE_ANALYSIS_ROC_AUC_H
#define AE_ANALYSIS_ROC_AUC_H

#include <stddef.h>

typedef struct {
    float score;
    unsigned label;
} ae_scored;

/* The area under the ROC curve: the chance that a row labelled `positive` outscores another, with half for a
 * tie. NaN unless there are rows of both kinds. It sorts the rows. */
double ae_roc_auc(ae_scored *rows, size_t count, unsigned positive);

#endif
