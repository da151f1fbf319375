#include "analysis/partition.h"

#include <math.h>

#include "analysis/anneal.h"
#include "analysis/gaussian.h"
#include "base/clock.h"
#include "base/memory.h"
#include "model/energy.h"

static double work_of(ae_activation units, size_t count, size_t others) {
    return units == AE_LOGISTIC && count <= AE_MOST_ENUMERATED_UNITS ? ldexp((double)others, (int)count)
                                                                     : INFINITY;
}

static double hidden_work(const ae_rbm *rbm) {
    return work_of(rbm->hidden, rbm->weights.columns, rbm->weights.rows);
}

double ae_partition_work(const ae_rbm *rbm) {
    return fmin(ae_gaussian_work(rbm),
                fmin(hidden_work(rbm), work_of(rbm->visible, rbm->weights.rows, rbm->weights.columns)));
}

bool ae_partition_check(const ae_rbm *rbm, ae_queue *queue, ae_error *error) {
    double unused;
    return ae_gaussian_work(rbm) > AE_BEARABLE_WORK || ae_gaussian_partition(rbm, queue, &unused, error);
}

/* A sum of exponentials, kept as sum * exp(largest). */
typedef struct {
    double largest, sum;
} log_sum;

static void add_term(log_sum *total, double term) {
    total->sum = term > total->largest ? total->sum * exp(total->largest - term) + 1
                                       : total->sum + exp(term - total->largest);
    total->largest = fmax(total->largest, term);
}

static double log_of(log_sum total) {
    return total.largest + log(total.sum);
}

typedef struct {
    size_t units;
    log_sum total;
    ae_progress progress;
} enumeration;

/* A state is the bits of its row's number. */
static void read_states(const void *source, const uint32_t *numbers, size_t count, char *staged, size_t pitch,
                        double *scratch) {
    (void)scratch;
    const enumeration *self = source;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < self->units; j++)
            ((float *)(staged + i * pitch))[j] = (float)(numbers[i] >> j & 1);
}

static bool add_masses(void *user, size_t first, size_t count, const ae_state_mass *masses, ae_error *error) {
    enumeration *self = user;
    for (size_t i = 0; i < count; i++)
        add_term(&self->total, masses[i].log_mass);
    return ae_progress_tell(&self->progress, first + count, error);
}

bool ae_partition_exactly(const ae_rbm *rbm, ae_compute *compute, const ae_listener *listener,
                          ae_partition *found, ae_error *error) {
    *found = (ae_partition){NAN, 0, NAN};
    if (isfinite(ae_gaussian_work(rbm)))
        return ae_gaussian_partition(rbm, &compute->queue, &found->log, error);
    const bool hidden = hidden_work(rbm) == ae_partition_work(rbm);
    const size_t units = hidden ? rbm->weights.columns : rbm->weights.rows, count = (size_t)1 << units;
    enumeration self = {units, {-INFINITY, 0}, {listener, "enumerate", count, ae_now()}};
    const ae_row_source source = {
        .count = count, .columns = units, .reader = read_states, .user = &self, .read_once = true};
    ae_rows states;
    const bool ok = ae_rows_open(&states, compute, source, error) &&
                    ae_rbm_masses(rbm, &states, (ae_mass_request){hidden, false, add_masses, &self}, error);
    ae_rows_destroy(&states);
    found->log = log_of(self.total) + ae_visible_log_factor(rbm);
    return ok;
}

static ae_partition conclude(double simple, const float *log_weights, size_t chains) {
    log_sum weights = {-INFINITY, 0}, squares = weights;
    for (size_t i = 0; i < chains; i++) {
        add_term(&weights, log_weights[i]);
        add_term(&squares, 2 * (double)log_weights[i]);
    }
    const double count = (double)chains, effective = exp(2 * log_of(weights) - log_of(squares));
    return (ae_partition){simple + log_of(weights) - log(count),
                          sqrt(fmax(count / effective - 1, 0) / (count - 1)), effective};
}

bool ae_partition_estimate(const ae_rbm *rbm, ae_compute *compute, ae_annealing how,
                           const ae_listener *listener, ae_partition *found, ae_error *error) {
    ae_annealer annealer = {.rbm = rbm,
                            .chains = how.chains,
                            .rising = how.steps,
                            .weighs = true,
                            .means = how.means,
                            .seed = how.seed};
    float *log_weights = ae_alloc(how.chains, sizeof *log_weights, error);
    const bool ok =
        log_weights && ae_partition_check(rbm, &compute->queue, error) &&
        ae_annealer_open(&annealer, compute, error) &&
        ae_anneal(&annealer, 0, &(ae_progress){listener, "anneal", how.steps, ae_now()}, 0, error) &&
        ae_matrix_read(&compute->queue, annealer.log_weights, log_weights, error);
    if (ok)
        *found = conclude(annealer.log_partition, log_weights, how.chains);
    ae_annealer_close(&annealer);
    free(log_weights);
    return ok;
}
