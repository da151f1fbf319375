#include "run/kernel_check.h"

#include "base/memory.h"
#include "base/notify.h"
#include "check/cases.h"
#include "engine/choice.h"
#include "run/device_session.h"

static bool check_case(ae_compute *compute, const ae_case *test, json_t *rows, int *failed, ae_error *error) {
    const bool has_large_tiles = compute->precision == AE_BF16 && !ae_compute_on_cpu(compute);
    ae_case_outcome outcome = {0};
    char problem[sizeof outcome.first_mismatch + 64] = "";
    for (size_t i = 0; i < AE_CHECK_SIZE_COUNT; i++) {
        const ae_case_size size = AE_CHECK_SIZES[i].size;
        compute->most_groups = AE_CHECK_SIZES[i].groups;
        if (compute->most_groups && !has_large_tiles)
            continue;
        if (!ae_case_run(compute, test, size, i + 1, i + 1 == AE_CHECK_SIZE_COUNT, &outcome, error))
            return ae_fail_within(error, "%s: ", test->name);
        if (outcome.mismatches && !*problem)
            snprintf(problem, sizeof problem, "%zux%zux%zu: %s", size.rows, size.columns, size.depth,
                     outcome.first_mismatch);
    }
    *failed += *problem != '\0';
    json_t *row =
        json_pack("{ss ss ss ss? sf sf}", "case", test->name, "engine", ae_compute_engine_name(compute),
                  "precision", ae_precision_name(compute->precision), "mismatch", *problem ? problem : NULL,
                  "device_seconds", outcome.device_seconds, "host_seconds", outcome.host_seconds);
    return json_array_append_new(rows, row) == 0 || ae_out_of_memory(error);
}

static bool check_engine(const ae_device_info *info, ae_compute_options options, const ae_listener *listener,
                         json_t *rows, int *failed, ae_error *error) {
    ae_compute compute;
    bool ok = ae_compute_open(&compute, info, options, error) &&
              ae_say(listener, error, "checking the %s engine in %s", ae_compute_engine_name(&compute),
                     ae_precision_name(options.precision));
    for (const ae_case *test = AE_CASES; ok && test < AE_CASES + AE_CASE_COUNT; test++)
        if (options.precision == AE_FP32 || test->source == AE_FROM_PRODUCT)
            ok = check_case(&compute, test, rows, failed, error);
    ae_compute_close(&compute);
    return ok;
}

static bool describe(FILE *stream, const void *json, ae_error *error) {
    (void)error;
    const json_t *rows = json_object_get(json, "cases");
    fprintf(stream, "%-8s %-9s %-27s %10s %10s  %s\n", "engine", "precision", "case", "device ms", "host ms",
            "result");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *mismatch = ae_json_get_text(row, "mismatch");
        fprintf(stream, "%-8s %-9s %-27s %10.3f %10.3f  %s%s\n", ae_json_get_text(row, "engine"),
                ae_json_get_text(row, "precision"), ae_json_get_text(row, "case"),
                1e3 * ae_json_get_number(row, "device_seconds"),
                1e3 * ae_json_get_number(row, "host_seconds"), *mismatch ? "FAILED at " : "ok", mismatch);
    }
    fprintf(stream, "%.0f passed, %.0f failed\n", ae_json_get_number(json, "passed"),
            ae_json_get_number(json, "failed"));
    return true;
}

bool ae_check_kernels(const ae_config *config, const ae_listener *listener, ae_result **result,
                      ae_error *error) {
    const ae_engine_choice wanted = (ae_engine_choice)ae_config_whole(config, AE_KEY_ENGINE);
    json_t *rows = json_array();
    int failed = 0;
    ae_device_session device;
    ae_device_session_start(&device, config);
    bool ok = ae_device_session_ready(&device, false, NULL, error) &&
              ae_say(listener, error, "device: %s", ae_compute_device(&device.compute)->name);
    for (ae_engine_choice engine = AE_ENGINE_CLBLAST; ok && engine <= AE_ENGINE_FUSED; engine++)
        for (ae_precision precision = 0; ok && precision < AE_FASTEST; precision++) {
            const ae_device_info *info = ae_compute_device(&device.compute);
            if ((wanted == AE_ENGINE_AUTO || wanted == engine) && ae_device_offers(info, engine, precision))
                ok = check_engine(info, (ae_compute_options){engine, precision, false, 0}, listener, rows,
                                  &failed, error);
        }
    ok = ok && ae_result_create(result,
                                json_pack("{ss si si sO}", "device", ae_compute_device(&device.compute)->name,
                                          "passed", (int)json_array_size(rows) - failed, "failed", failed,
                                          "cases", rows),
                                describe, error);
    json_decref(rows);
    ae_device_session_close(&device, NULL);
    return ok;
}
