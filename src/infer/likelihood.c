#include "infer/likelihood.h"

#include <math.h>

#include "analysis/partition.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/notify.h"
#include "base/plural.h"
#include "infer/row_writer.h"
#include "model/energy.h"
#include "run/result.h"

enum { FREE_ENERGY, PSEUDO_LIKELIHOOD, LOG_LIKELIHOOD, FIGURES };
static const char *const NAMES[] = {"free_energy", "pseudo_likelihood", "log_likelihood", NULL};

typedef struct {
    ae_job job;
    ae_rbm_stack stack;
    const ae_rbm *rbm;
    size_t method;
    ae_partition partition;
    ae_row_writer writer;
    ae_progress progress;
    double sums[FIGURES];
    size_t rounded;
} likelihood_job;

static bool check_has_likelihood(const likelihood_job *self, ae_error *error) {
    const ae_job *job = &self->job;
    if (self->rbm->visible == AE_RECTIFIED || self->rbm->hidden == AE_RECTIFIED)
        return ae_fail(error, AE_BAD_INPUT,
                       "RBM %zu has rectified units, which have no energy and so no likelihood",
                       self->stack.depth - 1);
    return ae_job_refuse_gaps(job, "row", "has no likelihood; `aetrain impute` can fill it", error);
}

/* A softmax gives no chance at all to a category that it lacks, and one such row would hide all the others.
 */
static bool replace_unseen(const likelihood_job *self, ae_error *error) {
    const ae_job *job = &self->job;
    if (job->model->shape.input != AE_UNITS_GROUPS || !job->scaled.statistics.unseen)
        return true;
    ae_view_replace_unseen(&job->view, job->model->mean);
    return ae_say(job->listener, error,
                  "note: a category that training did not see gets the likelihood of its column's rarest.");
}

/* Passes the job's rows through the RBMs below the chosen one, so that they become its input. */
static bool propagate_up(likelihood_job *self, ae_error *error) {
    ae_layer below[AE_MAX_DEPTH];
    for (size_t i = 0; i < self->stack.depth; i++)
        below[i] = ae_rbm_up(&self->stack.rbms[i]);
    return ae_span_apply((ae_layer_span){below, self->stack.depth - 1}, &self->job.rows, &self->job.rows,
                         error);
}

static bool estimate_partition(likelihood_job *self, ae_error *error) {
    ae_job *job = &self->job;
    const ae_annealing how = {ae_config_whole(job->config, AE_KEY_CHAINS),
                              ae_config_whole(job->config, AE_KEY_ANNEAL_STEPS), self->stack.means,
                              ae_config_whole(job->config, AE_KEY_SEED)};
    const bool ok =
        ae_partition_estimate(self->rbm, job->compute, how, job->listener, &self->partition, error);
    if (ok && !isfinite(self->partition.log))
        return ae_fail(
            error, AE_DIVERGED,
            "the chains ran away: with Gaussian units on both sides, these weights make no distribution");
    return ok &&
           (self->partition.chains >= fmin(10, (double)how.chains / 2) ||
            ae_say(
                job->listener, error,
                "note: only %.1f of the %zu chains count, so the likelihood may be too high by more than its "
                "error. Raise apply.anneal_steps.",
                self->partition.chains, how.chains));
}

static bool find_partition(likelihood_job *self, ae_error *error) {
    const double work = ae_partition_work(self->rbm);
    self->method = ae_config_whole(self->job.config, AE_KEY_PARTITION);
    self->partition = (ae_partition){NAN, NAN, NAN};
    if (self->method == AE_PARTITION_AUTO)
        self->method = work <= AE_BEARABLE_WORK ? AE_PARTITION_EXACT : AE_PARTITION_AIS;
    if (self->method != AE_PARTITION_EXACT)
        return self->method == AE_PARTITION_NONE || estimate_partition(self, error);
    if (isinf(work))
        return ae_fail(error, AE_BAD_INPUT,
                       "an exact likelihood needs a side of at most %d logistic units, and RBM %zu has %zu "
                       "%s and %zu %s units",
                       AE_MOST_ENUMERATED_UNITS, self->stack.depth - 1, self->rbm->weights.rows,
                       self->rbm->groups                   ? "softmax"
                       : self->rbm->visible == AE_LOGISTIC ? "logistic"
                                                           : "Gaussian",
                       self->rbm->weights.columns,
                       self->rbm->hidden == AE_LOGISTIC ? "logistic" : "Gaussian");
    return ae_partition_exactly(self->rbm, self->job.compute, self->job.listener, &self->partition, error);
}

static bool take_masses(void *user, size_t first, size_t count, const ae_state_mass *masses,
                        ae_error *error) {
    likelihood_job *self = user;
    for (const ae_state_mass *row = masses; row < masses + count; row++) {
        const double figures[FIGURES] = {-row->log_mass, row->pseudo_likelihood,
                                         row->log_mass - self->partition.log};
        ae_row_writer_begin_row(&self->writer);
        for (size_t i = 0; i < FIGURES; i++) {
            ae_row_writer_put_number(&self->writer, figures[i], 7);
            self->sums[i] += figures[i];
        }
        ae_row_writer_put_identifiers(&self->writer);
        ae_row_writer_end_row(&self->writer);
        self->rounded += row->rounded;
    }
    return ae_progress_tell(&self->progress, first + count, error);
}

static bool write_figures(FILE *stream, void *state, ae_error *error) {
    likelihood_job *self = state;
    ae_job *job = &self->job;
    if (!ae_row_writer_start(&self->writer, job, stream, FIGURES, error) || !find_partition(self, error))
        return false;
    ae_csv_header header = ae_row_writer_begin_header(&self->writer, NAMES);
    self->progress = (ae_progress){job->listener, "rows", job->rows.count, ae_now()};
    return ae_row_writer_end_header(&self->writer, &header, error) &&
           ae_rbm_masses(self->rbm, &job->rows,
                         (ae_mass_request){false, ae_has_pseudo_likelihood(self->rbm), take_masses, self},
                         error) &&
           (!self->rounded ||
            ae_say(job->listener, error,
                   "note: the RBM's visible units are binary, so %zu of the %zu rows were rounded at 0.5.",
                   self->rounded, job->rows.count));
}

static json_t *summarise(const likelihood_job *self) {
    const double rows = (double)self->job.rows.count;
    json_t *summary = json_pack(
        "{sI sI ss so so}", "rows", (json_int_t)rows, "rbm", (json_int_t)self->stack.depth - 1, "method",
        AE_KEYS[AE_KEY_PARTITION].choices[self->method], "log_partition", ae_json_number(self->partition.log),
        "standard_error", ae_json_number(self->partition.error));
    for (size_t i = 0; i < FIGURES; i++)
        json_object_set_new(summary, NAMES[i], ae_json_number(self->sums[i] / rows));
    return summary;
}

static bool describe(FILE *stream, const void *json, ae_error *error) {
    (void)error;
    const double pseudo = ae_json_get_number(json, NAMES[PSEUDO_LIKELIHOOD]),
                 likelihood = ae_json_get_number(json, NAMES[LOG_LIKELIHOOD]);
    fprintf(stream, "RBM %.0f, means of %.0f row%s\nfree energy            %.4f\n",
            ae_json_get_number(json, "rbm"), AE_COUNTED(ae_json_get_number(json, "rows")),
            ae_json_get_number(json, NAMES[FREE_ENERGY]));
    if (!isnan(pseudo))
        fprintf(stream, "log pseudo-likelihood  %.4f\n", pseudo);
    if (strcmp(ae_json_get_text(json, "method"), "exact") == 0)
        fprintf(stream, "log-likelihood         %.4f, exact\n", likelihood);
    else if (!isnan(likelihood))
        fprintf(
            stream,
            "log-likelihood         %.4f, with a standard error of %.2g, by annealed importance sampling\n",
            likelihood, ae_json_get_number(json, "standard_error"));
    return true;
}

bool ae_measure_likelihood(ae_predictor *predictor, const ae_request *request, ae_result **result,
                           ae_error *error) {
    likelihood_job self = {0};
    bool ok = ae_row_writer_check_path(&self.writer, request->path, predictor->model, request->data, error) &&
              ae_rbm_stack_choose(&self.stack, request->config, predictor->model, false, error) &&
              ae_job_open(&self.job, predictor, request, (ae_job_options){.without_network = true}, error) &&
              ae_predictor_rbms(predictor, &self.stack, error);
    self.rbm = ok ? &self.stack.rbms[self.stack.depth - 1] : NULL;
    ok = ok && check_has_likelihood(&self, error) && replace_unseen(&self, error) &&
         propagate_up(&self, error) && ae_write_output(request->path, write_figures, &self, error) &&
         ae_result_with_array(result, summarise(&self), describe, &self.writer.array, error);
    ae_row_writer_clear(&self.writer);
    ae_job_close(&self.job);
    return ok;
}
