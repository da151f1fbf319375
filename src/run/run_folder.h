/* Locks a run folder and writes its files. Each is replaced only when its successor is complete. */
#ifndef AE_RUN_RUN_FOLDER_H
#define AE_RUN_RUN_FOLDER_H

#include "config/config.h"
#include "report/page.h"
#include "run/result.h"
#include "store/model.h"

#define AE_CONFIG_FILE "config.ini"
#define AE_WEIGHTS_FOLDER "weights"
#define AE_METRICS_FILE "metrics.csv"
#define AE_SUMMARY_FILE "summary.json"
#define AE_UNITS_FILE "units.csv"
#define AE_REPORT_FILE "report.html"

/* Zeroed means "not held". */
typedef struct {
    const char *folder;
    int descriptor;
    bool made; /* the folder, which goes again if it stays empty */
} ae_folder_lock;

/* Makes the folder, and keeps other runs out of it. The lock is the kernel's, and so ends with the process.
 */
bool ae_run_folder_lock(ae_folder_lock *lock, const char *folder, ae_error *error);
void ae_run_folder_unlock(ae_folder_lock *lock);

/* Fails if a run would overwrite one of its inputs or, unless it `replaces`, another run. */
bool ae_run_folder_check(const char *folder, const ae_config *config, bool replaces, ae_error *error);

/* Whether `path` is one of the files that a run has left beside this model. */
bool ae_is_file_of_run(const char *path, const char *model_path);

/* Writes all that training leaves: the model, the raw weights, the config and the metrics. */
bool ae_run_folder_save(const char *folder, const ae_model *model, const ae_config *config,
                        const ae_history *history, ae_error *error);

/* Removes an earlier run's summary and report, when a new model has none to replace them. */
void ae_run_folder_drop_evaluation(const char *folder);

bool ae_run_folder_save_summary(const char *folder, const json_t *summary, ae_error *error);
bool ae_run_folder_save_report(const char *folder, const ae_model *model, const ae_history *history,
                               const ae_evaluation *evaluation, const json_t *summary, ae_error *error);

#endif
