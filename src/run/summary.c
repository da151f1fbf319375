#include "run/summary.h"

#include "engine/choice.h"

#include <math.h>

json_t *ae_summary_create(const ae_evaluation *evaluation, const ae_architecture *shape,
                          const ae_compute *compute, double seconds) {
    json_t *summary = json_object();
    int failures = 0;
    for (ae_set set = 0; set < AE_SET_COUNT; set++) {
        char key[32];
        snprintf(key, sizeof key, "%s_error", ae_set_name(set));
        failures |= json_object_set_new(summary, key, ae_json_number(evaluation->errors[set]));
        snprintf(key, sizeof key, "pca_%s_error", ae_set_name(set));
        failures |= json_object_set_new(summary, key, ae_json_number(evaluation->pca_errors[set]));
        snprintf(key, sizeof key, "%s_rows", ae_set_name(set));
        failures |= json_object_set_new(summary, key, json_integer((json_int_t)evaluation->rows[set]));
    }
    failures |= json_object_update_new(
        summary,
        json_pack("{ss ss ss ss sI sf ss}", "network", ae_architecture_describe(shape).text, "device",
                  ae_compute_device(compute)->name, "engine", ae_compute_engine_name(compute), "precision",
                  ae_precision_name(compute->precision), "ranks",
                  (json_int_t)compute->communicator.others + 1, "seconds", seconds, "version", AE_VERSION));
    if (ae_classifies(shape))
        failures |=
            json_object_set_new(summary, "classes", json_integer((json_int_t)shape->widths[shape->layers]));
    if (evaluation->units)
        failures |=
            json_object_update_new(summary, json_pack("{so sI}", "unexplained_variance",
                                                      ae_json_number(ae_unexplained_variance(evaluation)),
                                                      "dead_units", (json_int_t)evaluation->dead_units));
    if (!failures)
        return summary;
    json_decref(summary);
    return NULL;
}

bool ae_summary_describe(FILE *stream, const void *summary, ae_error *error) {
    (void)error;
    for (ae_set set = 0; set < AE_SET_COUNT; set++) {
        char key[32];
        snprintf(key, sizeof key, "pca_%s_error", ae_set_name(set));
        const double ours = ae_json_get_number(summary, key + sizeof "pca"),
                     baseline = ae_json_get_number(summary, key);
        if (!isnan(ours) && json_object_get(summary, "classes"))
            fprintf(stream, "%s error %.4g (%.2f%% wrong)", ae_set_name(set), ours, 100 * ours);
        else if (!isnan(ours))
            fprintf(stream, "%s error %.4g", ae_set_name(set), ours);
        if (!isnan(baseline))
            fprintf(stream, " (PCA: %.4g)", baseline);
        if (!isnan(ours))
            fputc('\n', stream);
    }
    if (json_object_get(summary, "dead_units"))
        fprintf(stream, "unexplained variance %.4g; dead units %.0f\n",
                ae_json_get_number(summary, "unexplained_variance"),
                ae_json_get_number(summary, "dead_units"));
    return true;
}
