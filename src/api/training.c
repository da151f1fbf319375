/* The public functions that prepare, run and report on training. */
#include "base/locale.h"
#include "run/fit.h"
#include "run/init.h"
#include "run/rebuild_report.h"
#include "run/train.h"

ae_status ae_init(const ae_config *config, const char *data_path, const char *config_path, unsigned flags,
                  const ae_listener *listener, ae_result **result, ae_error *error) {
    AE_USE_PLAIN_LOCALE;
    *result = NULL;
    const bool ok = ae_check_flags(flags, AE_INIT_FORCE, error) &&
                    ae_init_config(config, data_path, config_path, flags, listener, result, error);
    return ae_status_of(ok, error);
}

ae_status ae_train(const ae_config *config, const char *folder, unsigned flags, const ae_listener *listener,
                   ae_result **result, ae_error *error) {
    AE_USE_PLAIN_LOCALE;
    *result = NULL;
    const bool ok = ae_check_flags(flags, AE_TRAIN_FORCE | AE_TRAIN_RESUME, error) &&
                    ae_train_in_folder(config, folder, flags, listener, result, error);
    return ae_status_of(ok, error);
}

ae_status ae_report(const ae_config *config, const char *folder, const ae_listener *listener,
                    ae_result **result, ae_error *error) {
    AE_USE_PLAIN_LOCALE;
    *result = NULL;
    return ae_status_of(ae_rebuild_report(config, folder, listener, result, error), error);
}

ae_status ae_fit(const ae_config *config, const ae_data *rows, const ae_data *labels, unsigned flags,
                 const ae_listener *listener, ae_model **model, ae_result **result, ae_error *error) {
    AE_USE_PLAIN_LOCALE;
    *model = NULL;
    *result = NULL;
    const bool ok = ae_check_flags(flags, AE_FIT_PROPOSE, error) &&
                    ae_fit_model(config, rows, labels, flags, listener, model, result, error);
    return ae_status_of(ok, error);
}
