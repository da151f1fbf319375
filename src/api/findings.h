/* Measuring a finished network and the PCA baseline, for the summary and the report. */
#ifndef AE_API_FINDINGS_H
#define AE_API_FINDINGS_H

#include "api/inputs.h"
#include "model/network.h"
#include "report/page.h"

/* `findings` starts zeroed. Clear it even if this fails. */
bool ae_findings_measure(ae_findings *findings, const ae_network *network, const ae_model *model,
                         const ae_inputs *inputs, ae_error *error);
void ae_findings_clear(ae_findings *findings);

bool ae_model_calibrate(ae_model *model, const ae_network *network, const ae_inputs *inputs, ae_error *error);

#endif
