/* Finds the indexed rows whose codes are nearest to each query's. */
#ifndef AE_INFER_SEARCH_H
#define AE_INFER_SEARCH_H

#include "infer/predictor.h"

/* The predictor must be one for the index's model. The request's data are the queries. */
bool ae_search_index(ae_predictor *predictor, const ae_index *index, const ae_request *request,
                     ae_result **result, ae_error *error);

#endif
