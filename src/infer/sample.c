#include "infer/sample.h"

#include <float.h>
#include <math.h>

#include "analysis/draw.h"
#include "base/memory.h"
#include "infer/output.h"
#include "infer/preconditions.h"
#include "run/result.h"

typedef struct {
    ae_compute *compute;
    ae_rbm_stack stack;
    ae_drawing how;
    ae_output output;
    bool gives_means;
    double *features, *means;
} sample_job;

/* Without softmax groups an RBM's units know nothing of each other, so any number of a category's may be on.
 * One is drawn by their means. */
static void draw_category(const sample_job *self, const ae_column *column, size_t row) {
    const double *means = self->means + column->first_feature;
    double left = 0;
    for (size_t i = 0; i < column->category_count; i++)
        left += fmax(means[i], DBL_MIN);
    left *= ae_random_uniform((ae_stream){self->how.seed, AE_DRAW_CATEGORIES, 0}, 0, (uint32_t)row,
                              (uint32_t)column->first_feature);
    size_t drawn = 0;
    while (drawn + 1 < column->category_count && (left -= fmax(means[drawn], DBL_MIN)) >= 0)
        drawn++;
    for (size_t i = 0; i < column->category_count; i++)
        self->features[column->first_feature + i] = i == drawn;
}

static const double *drawn_row(const sample_job *self, const float *states, size_t row) {
    const ae_model *model = self->output.model;
    ae_unscale(model, states, self->features);
    for (size_t j = 0; model->shape.input != AE_UNITS_GROUPS && j < model->schema.count; j++)
        if (model->schema.columns[j].role == AE_CATEGORY)
            draw_category(self, &model->schema.columns[j], row);
    return self->features;
}

static bool take_rows(void *user, size_t first, size_t count, const float *states, const float *means,
                      ae_error *error) {
    const float FURTHEST = 1e6F; /* once scaled */
    sample_job *self = user;
    const ae_model *model = self->output.model;
    const size_t width = ae_schema_width(&model->schema),
                 last = width - model->schema.features; /* row of a window */
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < width; j++)
            if (!(fabsf(states[i * width + j]) < FURTHEST))
                return ae_fail(
                    error, AE_DIVERGED,
                    "the chain of sample %zu ran away, as one with no logistic side can; try another --rbm, "
                    "or fewer apply.gibbs_steps",
                    first + i);
        ae_unscale(model, means + i * width + last, self->means);
        ae_output_row(&self->output, self->gives_means
                                         ? self->means
                                         : drawn_row(self, states + i * width + last, first + i));
    }
    return true;
}

static bool write_samples(FILE *stream, void *state, ae_error *error) {
    sample_job *self = state;
    self->how.start = self->stack.means;
    const bool ok = ae_output_start(&self->output, stream, error) &&
                    ae_draw_rows(self->stack.rbms, self->stack.depth, self->compute, self->how,
                                 (ae_draw_sink){take_rows, self}, error);
    return ae_output_end(&self->output, ok, error);
}

static bool describe(FILE *stream, const void *json, ae_error *error) {
    (void)error;
    const double top = ae_json_get_number(json, "rbm");
    fprintf(stream, "wrote %.0f samples of RBM %.0f%s\n", ae_json_get_number(json, "rows"), top,
            top > 0 ? ", passed down the stack" : "");
    return true;
}

bool ae_sample_rows(ae_predictor *predictor, const ae_request *request, ae_result **result, ae_error *error) {
    const ae_model *model = predictor->model;
    const ae_config *config = request->config;
    const bool pictures = model->schema.image.height;
    sample_job self = {.how = {ae_config_whole(config, AE_KEY_SAMPLES),
                               ae_config_whole(config, AE_KEY_GIBBS_STEPS),
                               ae_config_whole(config, AE_KEY_SEED), request->listener, NULL},
                       .gives_means = ae_config_whole(config, AE_KEY_MEANS),
                       .output = {.model = model,
                                  .rows = ae_config_whole(config, AE_KEY_SAMPLES),
                                  .type = pictures ? AE_F32 : AE_F64,
                                  .digits = pictures ? FLT_DECIMAL_DIG : 12,
                                  .identifiers = &(ae_texts){0}}};
    ae_predictor_start_device(predictor);
    const bool ok = ae_output_format_of(request->path, &self.output.format, error) &&
                    ae_check_output(request->path, model, NULL, error) &&
                    ae_rbm_stack_choose(&self.stack, config, model, true, error) &&
                    (self.compute = ae_predictor_compute(predictor, request->listener, error)) &&
                    ae_predictor_rbms(predictor, &self.stack, error) &&
                    (self.features = ae_alloc(model->schema.features, sizeof(double), error)) &&
                    (self.means = ae_alloc(model->schema.features, sizeof(double), error)) &&
                    ae_write_output(request->path, write_samples, &self, error) &&
                    ae_result_with_array(result,
                                         json_pack("{sI sI}", "rows", (json_int_t)self.how.count, "rbm",
                                                   (json_int_t)self.stack.depth - 1),
                                         describe, &self.output.array, error);
    free(self.output.array.data);
    free(self.features);
    free(self.means);
    return ok;
}
