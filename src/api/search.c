/* ae_search: the nearest indexed rows to each query. */
#include <math.h>

#include "api/index_file.h"
#include "api/job.h"
#include "api/output.h"
#include "api/result.h"
#include "base/clock.h"
#include "base/locale.h"
#include "base/memory.h"

typedef struct {
    const ae_index *index;
    ae_job job;
    ae_searcher searcher;
    size_t probes, wanted;
    ae_texts identifiers;
    ae_csv_line line;
    double seconds; /* of searching alone */
} lookup;

static bool write_neighbours(lookup *self, size_t query, const ae_neighbour *found, ae_error *error) {
    const ae_index *index = self->index;
    char **own = ae_alloc(self->identifiers.count, sizeof *own, error);
    bool ok = own != NULL;
    for (size_t i = 0; ok && i < self->identifiers.count; i++)
        ok = (own[i] = ae_format(error, "%s", ae_texts_next(&self->identifiers)));
    for (size_t rank = 0; ok && rank < self->wanted && found[rank].row < index->binning.count; rank++) {
        ae_csv_number(&self->line, (double)query, 10);
        ae_csv_number(&self->line, (double)rank, 10);
        ae_csv_number(&self->line, found[rank].row, 10);
        ae_csv_number(&self->line, index->binning.bits ? found[rank].distance : sqrtf(found[rank].distance),
                      7);
        for (size_t i = 0; i < self->identifiers.count; i++)
            ae_csv_text(&self->line, own[i]);
        for (size_t i = 0; i < index->identifier_count; i++)
            ae_csv_text(&self->line,
                        index->texts[(found[rank].row + (size_t)1) * index->identifier_count + i]);
        ae_csv_end(&self->line);
    }
    for (size_t i = 0; own && i < self->identifiers.count; i++)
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

static bool write_all(FILE *stream, const void *content, ae_error *error) {
    static const char *const NAMES[] = {"query", "rank", "row", "distance"};
    lookup *self = *(lookup *const *)content;
    self->line.stream = stream;
    for (size_t i = 0; i < AE_COUNT(NAMES); i++)
        ae_csv_text(&self->line, NAMES[i]);
    for (size_t i = 0; i < self->identifiers.count; i++) {
        char name[256];
        snprintf(name, sizeof name, "query_%s", ae_texts_name(&self->identifiers, i));
        ae_csv_text(&self->line, name);
    }
    for (size_t i = 0; i < self->index->identifier_count; i++)
        ae_csv_text(&self->line, self->index->texts[i]);
    ae_csv_end(&self->line);
    return ae_job_run(&self->job, AE_CODES, (ae_host_sink){take_queries, self}, error);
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
    if (!path)
        return ae_status_of(ae_fail(error, AE_BAD_INPUT, "a search writes a file, and needs a path"), error);
    const bool ok =
        ae_table_separator_of(path, &self->line.separator, error) &&
        ae_check_output(path, index->model, queries, error) &&
        ae_job_open(&self->job, config, index->model, index->model, queries, listener, error) &&
        ae_job_list_columns(&self->job, AE_IDENTIFIER, &self->identifiers, error) &&
        ae_texts_open(&self->identifiers, queries, error) &&
        ae_searcher_open(&self->searcher, &index->binning, &self->job.bench.compute, error) &&
        ae_write_file(path, write_all, &self, error) &&
        ae_result_create(result,
                         json_pack("{sI sI sf}", "queries", (json_int_t)queries->rows, "neighbours",
                                   (json_int_t)self->wanted, "search_seconds", self->seconds),
                         describe, error);
    ae_searcher_close(&self->searcher);
    ae_texts_close(&self->identifiers);
    ae_job_close(&self->job);
    return ae_status_of(ok, error);
}
