#include "api/findings.h"

#include <math.h>

#include "api/gallery.h"
#include "apply/calibrate.h"
#include "apply/pca.h"
#include "base/memory.h"

static bool fill_galleries(const ae_examination *exam, ae_findings *findings, ae_error *error) {
    size_t count = 0, first[AE_GALLERY_ROWS], worst[AE_GALLERY_ROWS + 1];
    for (size_t row = 0; row < exam->shown.count; row++) {
        if (isnan(exam->row_errors[row]))
            continue;
        size_t place = count;
        for (; place > 0 && exam->row_errors[worst[place - 1]] < exam->row_errors[row]; place--)
            worst[place] = worst[place - 1];
        worst[place] = row;
        if (count < AE_GALLERY_ROWS)
            first[count++] = row;
    }
    return !count || (ae_gallery_fill(exam, first, count, &findings->first, error) &&
                      ae_gallery_fill(exam, worst, count, &findings->worst, error));
}

typedef struct {
    const ae_examination *exam;
    ae_tally *columns;
} column_sums;

static void add_row(const column_sums *sums, const double *values, const float *outputs) {
    const ae_model *model = sums->exam->model;
    for (size_t i = 0; i < model->schema.count; i++) {
        const ae_column *column = &model->schema.columns[i];
        const double miss = ae_column_error(column, values, outputs, model->offset, model->scale);
        sums->columns[i].sum += isnan(miss) ? 0 : miss;
        sums->columns[i].rows += !isnan(miss);
    }
}

static bool add_batch(void *user, size_t first, size_t count, size_t width, const float *outputs,
                      ae_error *error) {
    const column_sums *sums = user;
    double *values = ae_alloc(width, sizeof *values, error);
    if (!values)
        return false;
    for (size_t i = 0; i < count; i++) {
        ae_subset_row(sums->exam->shown, first + i, values);
        add_row(sums, values, outputs + i * width);
    }
    free(values);
    return true;
}

static bool measure_columns(const ae_examination *exam, ae_chain chain, ae_tally **columns, ae_error *error) {
    return exam->model->schema.image.height || !chain.count ||
           ((*columns = ae_alloc(exam->model->schema.count, sizeof **columns, error)) &&
            ae_chain_each(chain, exam->rows, ae_sink_to_host,
                          &(ae_host_sink){add_batch, &(column_sums){exam, *columns}}, error));
}

typedef struct {
    const uint32_t *classes;
    size_t *counts;
} confusion_tally;

static bool count_confusions(void *user, size_t first, size_t count, size_t width, const float *outputs,
                             ae_error *error) {
    (void)error;
    const confusion_tally *tally = user;
    for (size_t row = first; row < first + count; row++, outputs += width)
        if (tally->classes[row] != AE_NO_CLASS)
            tally->counts[tally->classes[row] * width + ae_likeliest(outputs, width)]++;
    return true;
}

static bool measure_confusion(ae_chain chain, const ae_rows *rows, size_t **counts, ae_error *error) {
    const size_t classes = ae_chain_classes(chain);
    return (*counts = ae_alloc((classes + 1) * classes, sizeof **counts, error)) &&
           ae_chain_each(chain, rows, ae_sink_to_host,
                         &(ae_host_sink){count_confusions, &(confusion_tally){rows->classes, *counts}},
                         error);
}

bool ae_findings_measure(ae_findings *findings, const ae_network *network, const ae_model *model,
                         const ae_inputs *inputs, ae_error *error) {
    const ae_rows *rows = inputs->rows;
    const ae_set shown = findings->shown = rows[AE_TEST].count         ? AE_TEST
                                           : rows[AE_VALIDATION].count ? AE_VALIDATION
                                                                       : AE_TRAINING;
    const size_t components = ae_min(ae_code_width(&model->shape), model->shape.widths[0]);
    const bool classifies = ae_classifies(&model->shape),
               with_pca = !classifies && components <= AE_MAX_PCA_COMPONENTS;
    ae_pca pca = {0};
    bool ok = ae_slab_create(&findings->row_errors, rows[shown].count * sizeof(float), rows->compute->budget,
                             error) &&
              (!with_pca || ae_pca_fit(&pca, &rows[AE_TRAINING], components, error));
    const ae_examination exam = {model,
                                 ae_network_encoder(network),
                                 {network->layers, classifies ? 0 : network->shape.layers},
                                 {pca.layers, with_pca ? AE_COUNT(pca.layers) : 0},
                                 inputs->feeds[shown].subset,
                                 &rows[shown],
                                 inputs->labels[inputs->files[shown] ? shown : AE_TRAINING],
                                 findings->row_errors.bytes};
    for (ae_set set = 0; ok && set < AE_SET_COUNT; set++) {
        findings->rows[set] = rows[set].count;
        findings->pca_errors[set] = NAN;
        ok =
            ae_chain_error(ae_network_chain(network), &rows[set], &findings->errors[set],
                           set == shown ? findings->row_errors.bytes : NULL, error) &&
            (!with_pca || ae_chain_error(exam.baseline, &rows[set], &findings->pca_errors[set], NULL, error));
    }
    ok = ok && ae_map_codes(&exam, findings, error) &&
         (classifies ? measure_confusion(ae_network_chain(network), &rows[shown], &findings->confusion, error)
                     : fill_galleries(&exam, findings, error) &&
                           measure_columns(&exam, exam.network, &findings->columns, error) &&
                           measure_columns(&exam, exam.baseline, &findings->pca_columns, error));
    ae_pca_destroy(&pca);
    return ok;
}

bool ae_model_calibrate(ae_model *model, const ae_network *network, const ae_inputs *inputs,
                        ae_error *error) {
    const ae_rows *rows = &inputs->rows[inputs->rows[AE_VALIDATION].count ? AE_VALIDATION : AE_TRAINING];
    ae_slab errors;
    if (ae_classifies(&model->shape))
        return true;
    const bool ok = ae_slab_create(&errors, rows->count * sizeof(float), rows->compute->budget, error) &&
                    ae_calibration_create(&model->calibration, ae_code_width(&model->shape), error) &&
                    ae_chain_errors_refilled(ae_network_chain(network), rows, errors.bytes, error) &&
                    ae_chain_moments(ae_network_encoder(network), rows, model->calibration.code, error);
    if (ok)
        ae_calibration_set_errors(&model->calibration, errors.bytes, rows->count);
    ae_slab_release(&errors);
    return ok;
}

void ae_findings_clear(ae_findings *findings) {
    ae_slab_release(&findings->row_errors);
    free(findings->confusion);
    free(findings->columns);
    free(findings->pca_columns);
    ae_gallery_clear(&findings->first);
    ae_gallery_clear(&findings->worst);
    ae_gallery_clear(&findings->near);
    free(findings->map.points);
    free(findings->map.labels);
    *findings = (ae_findings){0};
}
