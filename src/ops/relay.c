#include "ops/relay.h"

#include "base/memory.h"

typedef struct {
    ae_region region;
    float *host;
    size_t made_by, needed_by; /* legs; the second is past the last if no op reads it */
} shared_sum;

struct ae_relay {
    ae_compute *compute;
    ae_plan **legs;
    shared_sum *sums;
    size_t leg_count, sum_count;
    size_t read, added; /* how many of this step's sums have got so far */
};

static bool starts_leg(const ae_ops *ops, size_t index) {
    return ops->items[index].source != AE_FROM_RANKS &&
           (index == 0 || ops->items[index - 1].source == AE_FROM_RANKS);
}

static bool add_sum(ae_relay *relay, const ae_ops *ops, size_t index, ae_error *error) {
    const ae_matrix matrix = ops->items[index].out[0];
    shared_sum *sum = &relay->sums[relay->sum_count++];
    *sum = (shared_sum){
        ae_span(matrix.buffer, matrix.offset * sizeof(float), ae_matrix_words(matrix) * sizeof(float)),
        ae_alloc(ae_matrix_words(matrix), sizeof(float), error), relay->leg_count - 1, SIZE_MAX};
    for (size_t i = index + 1, leg = sum->made_by; i < ops->count && sum->needed_by == SIZE_MAX; i++) {
        leg += starts_leg(ops, i);
        if (ae_ops_conflict(&ops->items[index], &ops->items[i]))
            sum->needed_by = leg;
    }
    return sum->host != NULL;
}

static bool add_leg(ae_relay *relay, const ae_ops *ops, size_t first, ae_precision precision,
                    ae_error *error) {
    ae_ops own = {0};
    for (size_t i = first; i < ops->count && ops->items[i].source != AE_FROM_RANKS; i++)
        ae_ops_add(&own, ops->items[i]);
    return (relay->legs[relay->leg_count++] = ae_plan_create(relay->compute, &own, precision, error));
}

ae_relay *ae_relay_create(ae_compute *compute, const ae_ops *ops, ae_precision precision, ae_error *error) {
    ae_relay *relay = ae_alloc(1, sizeof *relay, error);
    if (!relay)
        return NULL;
    relay->compute = compute;
    bool ok = (relay->legs = ae_alloc(ops->count, sizeof(ae_plan *), error)) &&
              (relay->sums = ae_alloc(ops->count, sizeof *relay->sums, error));
    for (size_t i = 0; ok && i < ops->count; i++)
        ok = ops->items[i].source == AE_FROM_RANKS
                 ? add_sum(relay, ops, i, error)
                 : !starts_leg(ops, i) || add_leg(relay, ops, i, precision, error);
    if (ok)
        return relay;
    ae_relay_destroy(relay);
    return NULL;
}

void ae_relay_destroy(ae_relay *relay) {
    if (!relay)
        return;
    for (size_t i = 0; relay->legs && i < relay->leg_count; i++)
        ae_plan_destroy(relay->legs[i]);
    for (size_t i = 0; relay->sums && i < relay->sum_count; i++)
        free(relay->sums[i].host);
    free(relay->legs);
    free(relay->sums);
    free(relay);
}

static bool add_up(void *user, ae_error *error) {
    ae_relay *relay = user;
    for (; relay->added < relay->read; relay->added++) {
        const shared_sum *sum = &relay->sums[relay->added];
        if (!ae_team_add(&relay->compute->team, sum->host, sum->region.width / sizeof(float), AE_F32, error))
            return false;
    }
    return true;
}

static bool hand_back(ae_relay *relay, size_t leg, ae_error *error) {
    for (const shared_sum *sum = relay->sums; sum < relay->sums + relay->read; sum++)
        if (sum->needed_by == leg &&
            !(add_up(relay, error) && ae_region_write(&relay->compute->queue, sum->region, sum->host, error)))
            return false;
    return true;
}

/* Nothing is there to add up during the first leg, so that has the caller's errand. */
static bool run_step(ae_relay *relay, const ae_step *step, const ae_errand *errand, ae_error *error) {
    bool ok = true;
    relay->read = relay->added = 0;
    for (size_t leg = 0; ok && leg < relay->leg_count; leg++) {
        ok = hand_back(relay, leg, error) &&
             ae_plan_run(relay->legs[leg], step, 1, leg ? &(ae_errand){add_up, relay} : errand, error);
        for (; ok && relay->read < relay->sum_count && relay->sums[relay->read].made_by == leg; relay->read++)
            ok = ae_region_read(&relay->compute->queue, relay->sums[relay->read].region,
                                relay->sums[relay->read].host, error);
    }
    return ok && hand_back(relay, SIZE_MAX, error);
}

bool ae_relay_run(ae_relay *relay, const ae_step *steps, size_t count, const ae_errand *errand,
                  ae_error *error) {
    for (size_t i = 0; i < count; i++)
        if (!run_step(relay, &steps[i], i ? NULL : errand, error))
            return false;
    return true;
}

void ae_relay_replace_buffer(ae_relay *relay, cl_mem old, cl_mem new) {
    for (size_t i = 0; i < relay->leg_count; i++)
        ae_plan_replace_buffer(relay->legs[i], old, new);
}
