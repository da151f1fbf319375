/* Rebuilds a run folder's report.html from its model, metrics and data. */
#ifndef AE_RUN_REBUILD_REPORT_H
#define AE_RUN_REBUILD_REPORT_H

#include "run/result.h"

/* `config` gives the [device] keys. All others come from the folder. */
bool ae_rebuild_report(const ae_config *config, const char *folder, const ae_listener *listener,
                       ae_result **result, ae_error *error);

#endif
