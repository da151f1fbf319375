/* The public functions that list, check and time devices. */
#include "base/locale.h"
#include "run/bench.h"
#include "run/device_list.h"
#include "run/kernel_check.h"

ae_status ae_devices(ae_result **result, ae_error *error) {
    AE_USE_PLAIN_LOCALE;
    *result = NULL;
    return ae_status_of(ae_list_devices(result, error), error);
}

ae_status ae_check(const ae_config *config, const ae_listener *listener, ae_result **result,
                   ae_error *error) {
    AE_USE_PLAIN_LOCALE;
    *result = NULL;
    return ae_status_of(ae_check_kernels(config, listener, result, error), error);
}

ae_status ae_bench(const ae_config *config, const char *job_name, const ae_listener *listener,
                   ae_result **result, ae_error *error) {
    AE_USE_PLAIN_LOCALE;
    *result = NULL;
    return ae_status_of(ae_run_benchmark(config, job_name, listener, result, error), error);
}
