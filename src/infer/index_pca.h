/* The PCA that an index keeps, so that a search can be measured against one among PCA's codes. */
#ifndef AE_INFER_INDEX_PCA_H
#define AE_INFER_INDEX_PCA_H

#include "infer/job.h"
#include "store/index.h"

/* Fills in the weights and the bias from the job's rows, or from a sample if they are many. */
bool ae_index_pca_fit(const ae_index_pca *pca, const ae_job *job, ae_error *error);

/* As ae_job_run, with PCA's codes. For an index of bits, a code is above 0.5 where its component is positive.
 */
bool ae_index_pca_run(const ae_index_pca *pca, ae_job *job, ae_host_sink sink, ae_error *error);

#endif
