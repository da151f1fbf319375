/* The PCA baseline. Subspace iteration never forms the covariance matrix, so wide data fits. */
#ifndef AE_ANALYSIS_PCA_H
#define AE_ANALYSIS_PCA_H

#include "model/pass.h"

/* Past this many components, the host's share of the work would outlast training. */
enum { AE_MAX_PCA_COMPONENTS = 512 };

/* PCA as a linear autoencoder of two layers. */
typedef struct {
    ae_arena parameters;
    ae_layer layers[2];
} ae_pca;

/* Keeps at most as many components as `rows` has columns. Destroy it even if this fails. */
bool ae_pca_fit(ae_pca *pca, const ae_rows *rows, size_t components, ae_error *error);
void ae_pca_destroy(ae_pca *pca);

/* Forgets the components, so that the output is the means whatever the input. */
bool ae_pca_keep_means(const ae_pca *pca, ae_queue *queue, ae_error *error);

#endif
