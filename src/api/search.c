/* ae_search: the nearest indexed rows to each query. */
#include <math.h>

#include "api/index_file.h"
#include "api/ledger.h"
#include "api/result.h"
#include "base/clock.h"
#include "base/locale.h"
#include "base/memory.h"

static const char *const NAMES[] = {"query", "rank", "row", "distance"};

typedef struct {
    const ae_index *index;
    ae_job job;
    ae_searcher searcher;
    size_t probes, wanted;
    ae_ledger ledger;
    double seconds; /* of searching alone */
} lookup;

static bool write_neighbours(lookup *self, size_t query, const ae_neighbour *found, ae_error *error) {
    const ae_index *index = self->index;
    ae_ledger *ledger = &self->ledger;
    char **own = ae_alloc(ledger->identifiers.count, sizeof *own, error);
    bool ok = own != NULL;
    for (size_t i = 0; ok && i < ledger->identifiers.count; i++)
        ok = (own[i] = ae_format(error, "%s", ae_texts_next(&ledger->identifiers)));
    for (size_t rank = 0; ok && rank < self->wanted && found[rank].row < index->binning.count; rank++) {
        ae_ledger_number(ledger, (double)query, 10);
        ae_ledger_number(ledger, (double)rank, 10);
        ae_ledger_number(ledger, found[rank].row, 10);
        ae_ledger_number(ledger, index->binning.bits ? found[rank].distance : sqrtf(found[rank].distance), 7);
        for (size_t i = 0; i < ledger->identifiers.count; i++)
            ae_ledger_text(ledger, own[i]);
        for (size_t i = 0; i < index->identifier_count; i++)
            ae_ledger_text(ledger, index->texts[(found[rank].row + (size_t)1) * index->identifier_count + i]);
        ae_ledger_end(ledger);
    }
    for (size_t i = 0; own && i < ledger->identifiers.count; i++)
        free(own[i]);
    free(own);
    return ok;
}

static bool take_queries(void *user, size_t first, size_t count, size_t width, const float *codes,
                         ae_error *error) {
    lookup *self = user;
    const ae_binning *binning = &self->index->binning;
    uint32_t *queries = ae_alloc(count * binning->words, sizeof *queries, error);
    ae_neighbour *found = queries ? ae_alloc(count * self->wanted, sizeof *found, error) : NULL;
    for (size_t i = 0; found && i < count; i++)
        ae_binning_pack(binning, codes + i * width, width, queries + i * binning->words);
    const double started = ae_now();
    bool ok =
        found && ae_searcher_run(&self->searcher, queries, count, self->probes, self->wanted, found, error);
    self->seconds += ae_now() - started;
    for (size_t i = 0; ok && i < count; i++)
        ok = write_neighbours(self, first + i, found + i * self->wanted, error);
    free(queries);
    free(found);
    return ok;
}

static bool write_all(FILE *stream, void *state, ae_error *error) {
    lookup *self = state;
    ae_ledger *ledger = &self->ledger;
    ae_csv_header header = {0};
    if (!ae_ledger_start(ledger, &self->job, stream, self->wanted * AE_COUNT(NAMES), error))
        return false;
    for (size_t i = 0; i < AE_COUNT(NAMES); i++)
        ae_csv_header_add(&header, AE_OWN_NAME, "", NAMES[i]);
    for (size_t i = 0; i < ledger->identifiers.count; i++)
        ae_csv_header_add(&header, AE_OWN_NAME, "query_", ae_texts_name(&ledger->identifiers, i));
    for (size_t i = 0; i < self->index->identifier_count; i++)
        ae_csv_header_add(&header, AE_CARRIED_NAME, "", self->index->texts[i]);
    const bool ok = ae_csv_header_write(&header, &ledger->line, error) &&
                    ae_job_run(&self->job, AE_CODES, (ae_host_sink){take_queries, self}, error);
    /* In memory too, a row is a neighbour and not a query. */
    ledger->array.shape[0] = ledger->filled / AE_COUNT(NAMES);
    ledger->array.shape[1] = AE_COUNT(NAMES);
    return ok;
}

static bool describe(FILE *stream, const void *json, ae_error *error) {
    (void)error;
    fprintf(stream, "wrote %.0f neighbours for each of %.0f queries\n",
            ae_json_get_number(json, "neighbours"), ae_json_get_number(json, "queries"));
    return true;
}

ae_status ae_search(const ae_config *config, const ae_index *index, const ae_data *queries, const char *path,
                    const ae_listener *listener, ae_result **result, ae_error *error) {
    AE_USE_PLAIN_LOCALE;
    lookup state = {.index = index,
                    .probes =
                        ae_config_whole(config, AE_KEY_EXACT) ? 0 : ae_config_whole(config, AE_KEY_PROBES),
                    .wanted = ae_min(ae_config_whole(config, AE_KEY_NEIGHBOURS), index->binning.count)},
           *self = &state;
    *result = NULL;
    const bool ok =
        ae_ledger_check(&self->ledger, path, index->model, queries, error) &&
        ae_check_unrefined(config, "an index is", error) &&
        ae_job_open(&self->job, config, index->model, index->model, queries, listener, error) &&
        ae_searcher_open(&self->searcher, &index->binning, &self->job.bench.compute, error) &&
        ae_produce(path, write_all, self, error) &&
        ae_result_with_array(result,
                             json_pack("{sI sI sf}", "queries", (json_int_t)queries->rows, "neighbours",
                                       (json_int_t)self->wanted, "search_seconds", self->seconds),
                             describe, &self->ledger.array, error);
    ae_searcher_close(&self->searcher);
    ae_ledger_clear(&self->ledger);
    ae_job_close(&self->job);
    return ae_status_of(ok, error);
}
