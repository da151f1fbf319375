/* Describes a model to other programs: its schema, widths and counts as JSON. */
#ifndef AE_INFER_DESCRIPTION_H
#define AE_INFER_DESCRIPTION_H

#include "store/model.h"

bool ae_describe_model(const ae_model *model, ae_result **result, ae_error *error);

#endif
