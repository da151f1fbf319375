/* ae_sample: rows that a model's RBMs make up. */
#include <math.h>

#include "api/job.h"
#include "api/output.h"
#include "api/result.h"
#include "api/stack.h"
#include "apply/draw.h"
#include "base/locale.h"
#include "base/memory.h"

typedef struct {
    ae_workbench bench;
    ae_stack stack;
    ae_drawing how;
    ae_output output;
    double *features;
} sampling;

static bool take_rows(void *user, size_t first, size_t count, size_t width, const float *outputs,
                      ae_error *error) {
    const float FURTHEST = 1e6F; /* once scaled */
    sampling *self = user;
    const ae_model *model = self->output.units;
    for (size_t i = 0; i < count; i++) {
        ae_unscale(model, outputs + i * width, self->features);
        for (size_t j = 0; j < width; j++)
            if (!(fabsf(outputs[i * width + j]) < FURTHEST))
                return ae_fail(
                    error, AE_DIVERGED,
                    "the chain of sample %zu ran away, as one with no logistic side can; try another --rbm, "
                    "or fewer apply.gibbs_steps",
                    first + i);
        ae_output_row(&self->output, self->features);
    }
    return true;
}

static bool write_samples(FILE *stream, void *state, ae_error *error) {
    sampling *self = state;
    self->how.start = self->stack.means;
    const bool ok = ae_output_start(&self->output, stream, error) &&
                    ae_draw_rows(self->stack.rbms, self->stack.depth, &self->bench.compute, self->how,
                                 (ae_host_sink){take_rows, self}, error);
    return ae_output_end(&self->output, ok, error);
}

static bool describe(FILE *stream, const void *json, ae_error *error) {
    (void)error;
    const double top = ae_json_get_number(json, "rbm");
    fprintf(stream, "wrote %.0f samples of RBM %.0f%s\n", ae_json_get_number(json, "rows"), top,
            top > 0 ? ", passed down the stack" : "");
    return true;
}

ae_status ae_sample(const ae_config *config, const ae_model *model, const char *path,
                    const ae_listener *listener, ae_result **result, ae_error *error) {
    AE_USE_PLAIN_LOCALE;
    const bool pictures = model->schema.image.height;
    sampling self = {
        .how = {ae_config_whole(config, AE_KEY_SAMPLES), ae_config_whole(config, AE_KEY_GIBBS_STEPS),
                ae_config_whole(config, AE_KEY_MEANS), ae_config_whole(config, AE_KEY_SEED), listener, NULL},
        .output = {.units = model,
                   .rows = ae_config_whole(config, AE_KEY_SAMPLES),
                   .type = pictures ? AE_F32 : AE_F64,
                   .digits = pictures ? 9 : 12,
                   .identifiers = &(ae_texts){0}}};
    *result = NULL;
    ae_workbench_start(&self.bench, config);
    const bool ok = ae_output_format_of(path, &self.output.format, error) &&
                    ae_check_output(path, model, NULL, error) &&
                    ae_stack_choose(&self.stack, config, model, true, error) &&
                    ae_workbench_ready(&self.bench, false, listener, error) &&
                    ae_stack_upload(&self.stack, model, &self.bench.compute.queue, error) &&
                    (self.features = ae_alloc(model->schema.features, sizeof(double), error)) &&
                    ae_produce(path, write_samples, &self, error) &&
                    ae_result_with_array(result,
                                         json_pack("{sI sI}", "rows", (json_int_t)self.how.count, "rbm",
                                                   (json_int_t)self.stack.depth - 1),
                                         describe, &self.output.array, error);
    free(self.output.array.data);
    free(self.features);
    ae_stack_clear(&self.stack);
    ae_workbench_close(&self.bench, listener);
    return ae_status_of(ok, error);
}
