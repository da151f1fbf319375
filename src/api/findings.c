#include "api/findings.h"

#include <math.h>

#include "apply/pca.h"
#include "base/memory.h"

typedef struct {
    ae_compute *compute;
    ae_chain network, baseline; /* the baseline has no layers if it was left out */
    ae_scaling scaling;
    ae_subset shown;
    const float *row_errors;
} examination;

static float *outputs_of(ae_compute *compute, ae_chain chain, const ae_rows *rows, ae_error *error) {
    ae_rows outputs = {0};
    float *host = ae_alloc(rows->count * rows->columns, sizeof *host, error);
    const bool ok = host && ae_chain_apply(compute, chain, rows, &outputs, error) &&
                    ae_matrix_read(&compute->queue, outputs.values, host, error);
    ae_rows_destroy(&outputs);
    if (ok)
        return host;
    free(host);
    return NULL;
}

/* `places` index the shown set. */
static bool fill_gallery(const examination *exam, const size_t *places, size_t count, ae_gallery *gallery,
                         ae_error *error) {
    uint32_t numbers[AE_GALLERY_ROWS];
    gallery->count = count;
    for (size_t i = 0; i < count; i++) {
        gallery->numbers[i] = ae_subset_number(exam->shown, places[i]);
        gallery->errors[i] = exam->row_errors[places[i]];
        numbers[i] = (uint32_t)gallery->numbers[i];
    }
    ae_rows rows;
    const bool ok = ae_upload_rows(&exam->compute->queue, (ae_subset){exam->shown.data, numbers, count},
                                   exam->scaling, &rows, error) &&
                    (gallery->originals = outputs_of(exam->compute, (ae_chain){0}, &rows, error)) &&
                    (gallery->reconstructions = outputs_of(exam->compute, exam->network, &rows, error)) &&
                    (!exam->baseline.count ||
                     (gallery->baseline = outputs_of(exam->compute, exam->baseline, &rows, error)));
    ae_rows_destroy(&rows);
    return ok;
}

static bool fill_galleries(const examination *exam, ae_findings *findings, ae_error *error) {
    const size_t count = ae_min(exam->shown.count, AE_GALLERY_ROWS);
    size_t first[AE_GALLERY_ROWS], worst[AE_GALLERY_ROWS + 1];
    for (size_t row = 0; row < exam->shown.count; row++) {
        size_t place = ae_min(row, count);
        for (; place > 0 && exam->row_errors[worst[place - 1]] < exam->row_errors[row]; place--)
            worst[place] = worst[place - 1];
        worst[place] = row;
        if (row < count)
            first[row] = row;
    }
    return fill_gallery(exam, first, count, &findings->first, error) &&
           fill_gallery(exam, worst, count, &findings->worst, error);
}

bool ae_findings_measure(ae_findings *findings, ae_compute *compute, const ae_network *network,
                         const ae_model *model, const ae_inputs *inputs, ae_error *error) {
    const ae_rows *rows = inputs->rows;
    const ae_set shown = findings->shown = rows[AE_TEST].count         ? AE_TEST
                                           : rows[AE_VALIDATION].count ? AE_VALIDATION
                                                                       : AE_TRAINING;
    const size_t components = ae_min(ae_code_width(&model->shape), model->shape.widths[0]);
    const bool with_pca = components <= AE_MAX_PCA_COMPONENTS;
    ae_pca pca = {0};
    bool ok = (findings->row_errors = ae_alloc(rows[shown].count, sizeof(float), error)) &&
              (!with_pca || ae_pca_fit(&pca, compute, &rows[AE_TRAINING], components, error));
    const examination exam = {compute,
                              {network->layers, network->shape.layers},
                              {pca.layers, with_pca ? AE_COUNT(pca.layers) : 0},
                              ae_model_scaling(model),
                              inputs->subsets[shown],
                              findings->row_errors};
    for (ae_set set = 0; ok && set < AE_SET_COUNT; set++) {
        findings->rows[set] = rows[set].count;
        findings->pca_errors[set] = NAN;
        ok = ae_chain_error(compute, exam.network, &rows[set], &findings->errors[set],
                            set == shown ? findings->row_errors : NULL, error) &&
             (!with_pca ||
              ae_chain_error(compute, exam.baseline, &rows[set], &findings->pca_errors[set], NULL, error));
    }
    ok = ok && fill_galleries(&exam, findings, error);
    ae_pca_destroy(&pca);
    return ok;
}

static void clear_gallery(ae_gallery *gallery) {
    free(gallery->originals);
    free(gallery->reconstructions);
    free(gallery->baseline);
}

void ae_findings_clear(ae_findings *findings) {
    free(findings->row_errors);
    clear_gallery(&findings->first);
    clear_gallery(&findings->worst);
    *findings = (ae_findings){0};
}
