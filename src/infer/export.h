/* Exports a model in the format, and to the place, that the caller has chosen. store/export.h writes the
 * files. */
#ifndef AE_INFER_EXPORT_H
#define AE_INFER_EXPORT_H

#include "config/config.h"
#include "store/model.h"

bool ae_export_model(const ae_config *config, const ae_model *model, const char *path, ae_result **result,
                     ae_error *error);

#endif
