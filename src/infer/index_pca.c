#include "infer/index_pca.h"

#include "analysis/pca.h"
#include "base/clock.h"
#include "base/memory.h"

/* Fitting takes seven passes, and more rows would hardly move the components. */
enum { MOST_FITTED_ROWS = 20000 };

/* One row from each of `count` stretches. Even steps could keep time with a file that takes classes in turn.
 */
static uint32_t *sample_rows(size_t rows, size_t count, ae_error *error) {
    uint32_t *numbers = ae_alloc(count, sizeof *numbers, error);
    for (size_t i = 0; numbers && i < count; i++) {
        const size_t start = i * rows / count, length = (i + 1) * rows / count - start;
        const double draw = ae_random_uniform((ae_stream){0, AE_DRAW_PCA, 1}, 0, (uint32_t)i, 0);
        numbers[i] = (uint32_t)(start + (size_t)(draw * (double)length));
    }
    return numbers;
}

bool ae_index_pca_fit(const ae_index_pca *pca, const ae_job *job, ae_error *error) {
    ae_queue *queue = &job->compute->queue;
    const size_t count = ae_min(job->rows.count, MOST_FITTED_ROWS);
    uint32_t *numbers = sample_rows(job->rows.count, count, error);
    ae_scaled_data sample = {0};
    ae_rows rows = {0};
    ae_pca fitted = {0};
    const bool ok = numbers && ae_scaled_data_open(&sample, (ae_subset){&job->view, numbers, count}, error) &&
                    ae_upload_rows(&sample, job->model, job->compute, &rows, error) &&
                    ae_pca_fit(&fitted, &rows, pca->components, error) &&
                    ae_matrix_read(queue, fitted.layers[0].weights, pca->weights, error) &&
                    ae_matrix_read(queue, fitted.layers[0].bias, pca->bias, error);
    ae_pca_destroy(&fitted);
    ae_rows_destroy(&rows);
    ae_scaled_data_close(&sample);
    free(numbers);
    return ok;
}

typedef struct {
    ae_host_sink sink;
    const ae_progress *progress;
} progress_sink;

static bool take_and_report(void *user, size_t first, ae_matrix codes, ae_queue *queue, ae_error *error) {
    progress_sink *self = user;
    return ae_sink_to_host(&self->sink, first, codes, queue, error) &&
           ae_progress_tell(self->progress, first + codes.rows, error);
}

bool ae_index_pca_run(const ae_index_pca *pca, ae_job *job, ae_host_sink sink, ae_error *error) {
    ae_queue *queue = &job->compute->queue;
    ae_layer layer = {.transposed = true, .activation = pca->ivf.bits ? AE_LOGISTIC : AE_LINEAR};
    ae_arena parameters = {0};
    ae_arena_add(&parameters, &layer.weights, pca->components, job->rows.columns);
    ae_arena_add(&parameters, &layer.bias, 1, pca->components);
    job->progress = (ae_progress){job->listener, "PCA", job->rows.count, ae_now()};
    const bool ok = ae_arena_commit(&parameters, queue, "the principal components", error) &&
                    ae_matrix_write(queue, layer.weights, pca->weights, error) &&
                    ae_matrix_write(queue, layer.bias, pca->bias, error) &&
                    ae_span_each((ae_layer_span){&layer, 1}, &job->rows, take_and_report,
                                 &(progress_sink){sink, &job->progress}, error);
    ae_arena_release(&parameters);
    return ok;
}
