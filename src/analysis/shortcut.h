/* Makes a network with a shortcut compute PCA, so that fine-tuning can only gain on that. */
#ifndef AE_ANALYSIS_SHORTCUT_H
#define AE_ANALYSIS_SHORTCUT_H

#include "engine/rows.h"
#include "model/network.h"

/* The shortcuts get the principal components, and the layers beside them get weights of zero. The hidden
 * layers stay as they are. */
bool ae_start_as_pca(const ae_network *network, const ae_rows *rows, ae_error *error);

#endif
