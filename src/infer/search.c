#include "infer/search.h"

#include <math.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/plural.h"
#include "infer/index_labels.h"
#include "infer/index_pca.h"
#include "infer/preconditions.h"
#include "infer/row_writer.h"
#include "run/result.h"
#include "store/index.h"

/* Writing many neighbours takes longer than finding them. */
enum { LINES_A_REPORT = 1 << 16 };

static const char *const NAMES[] = {"query", "rank", "row", "distance"};

typedef struct search_job search_job;

/* A search among the network's codes, or among PCA's. */
typedef struct {
    search_job *search;
    ae_searcher searcher;
    ae_hits hits;
    double seconds; /* of searching alone */
} lookup;

struct search_job {
    const ae_index *index;
    ae_job job;
    ae_query_labels labels;
    lookup network, pca;
    size_t probes, wanted;
    ae_row_writer writer;
    size_t lines;
};

static bool write_neighbours(search_job *self, size_t query, const ae_neighbour *found, ae_error *error) {
    const ae_index *index = self->index;
    ae_row_writer *writer = &self->writer;
    const size_t identifiers = writer->identifiers.count, texts = identifiers + writer->times.count;
    char **own = ae_alloc(texts, sizeof *own, error);
    bool ok = own != NULL;
    for (size_t i = 0; ok && i < texts; i++)
        ok = (own[i] = ae_format(error, "%s",
                                 ae_texts_next(i < identifiers ? &writer->identifiers : &writer->times)));
    for (size_t rank = 0; ok && rank < self->wanted && found[rank].row < index->ivf.count; rank++) {
        ae_row_writer_put_number(writer, (double)query, 10);
        ae_row_writer_put_number(writer, (double)rank, 10);
        ae_row_writer_put_number(writer, found[rank].row, 10);
        ae_row_writer_put_number(writer, ae_ivf_distance(&index->ivf, found[rank]), 7);
        for (size_t i = 0; i < identifiers; i++)
            ae_row_writer_put_text(writer, own[i]);
        for (size_t i = 0; i < index->identifier_count; i++)
            ae_row_writer_put_text(writer,
                                   index->texts[(found[rank].row + (size_t)1) * index->identifier_count + i]);
        for (size_t i = identifiers; i < texts; i++)
            ae_row_writer_put_text(writer, own[i]);
        if (writer->line.stream)
            ae_csv_end(&writer->line);
        ok = ++self->lines % LINES_A_REPORT || ae_progress_tell(&self->job.progress, query, error);
    }
    for (size_t i = 0; own && i < texts; i++)
        free(own[i]);
    free(own);
    return ok;
}

static bool answer(lookup *self, size_t first, size_t count, size_t width, const float *codes,
                   ae_error *error) {
    search_job *search = self->search;
    const ae_ivf_index *ivf = self->searcher.index;
    const size_t length = search->wanted + self->searcher.spare;
    uint32_t *queries = ae_alloc(count * ivf->words, sizeof *queries, error);
    ae_neighbour *found = queries ? ae_alloc(count * length, sizeof *found, error) : NULL;
    for (size_t i = 0; found && i < count; i++)
        ae_ivf_pack(ivf, codes + i * width, width, queries + i * ivf->words);
    ae_ivf_normalise(ivf, queries, found ? count : 0);
    self->searcher.slicer.done = first;
    const double started = ae_now();
    bool ok = found && ae_searcher_run(&self->searcher, queries, count, search->probes, length, found, error);
    self->seconds += ae_now() - started;
    for (size_t i = 0; ok && i < count; i++) {
        ae_hits_add(&self->hits, &search->labels, first + i, found + i * length, length, search->wanted);
        ok = self != &search->network || write_neighbours(search, first + i, found + i * length, error);
    }
    free(queries);
    free(found);
    return ok;
}

static bool take_queries(void *user, size_t first, size_t count, size_t width, const float *codes,
                         ae_error *error) {
    lookup *self = user;
    const size_t batch = ae_searcher_batch(&self->searcher, self->search->probes, self->search->wanted);
    for (size_t i = 0; i < count; i += batch)
        if (!answer(self, first + i, ae_min(batch, count - i), width, codes + i * width, error))
            return false;
    return true;
}

/* Where a query will find itself, its precision takes one more neighbour. */
static bool open_lookup(lookup *self, search_job *search, const ae_ivf_index *ivf, ae_error *error) {
    self->search = search;
    const bool ok = ae_searcher_open(&self->searcher, ivf,
                                     ae_slicer_for(search->job.compute, &search->job.progress), error);
    self->searcher.spare = search->labels.same_rows && search->wanted < ivf->count;
    return ok;
}

/* This leaves the device before the network's codes come. */
static bool measure_pca(search_job *self, ae_error *error) {
    const ae_index_pca *pca = &self->index->pca;
    if (!self->labels.labelled || !pca->components)
        return true;
    const bool ok = open_lookup(&self->pca, self, &pca->ivf, error) &&
                    ae_index_pca_run(pca, &self->job, (ae_host_sink){take_queries, &self->pca}, error);
    ae_searcher_close(&self->pca.searcher);
    return ok;
}

static bool write_all(FILE *stream, void *state, ae_error *error) {
    search_job *self = state;
    ae_row_writer *writer = &self->writer;
    ae_csv_header header = {0};
    if (!ae_row_writer_start(writer, &self->job, stream, self->wanted * AE_COUNT(NAMES), error))
        return false;
    for (size_t i = 0; i < AE_COUNT(NAMES); i++)
        ae_csv_header_add(&header, AE_OWN_NAME, "", NAMES[i]);
    for (size_t i = 0; i < writer->identifiers.count; i++)
        ae_csv_header_add(&header, AE_OWN_NAME, "query_", ae_texts_name(&writer->identifiers, i));
    for (size_t i = 0; i < self->index->identifier_count; i++)
        ae_csv_header_add(&header, AE_CARRIED_NAME, "", self->index->texts[i]);
    for (size_t i = 0; i < writer->times.count; i++)
        ae_csv_header_add(&header, AE_OWN_NAME, "query_", ae_texts_name(&writer->times, i));
    const bool ok =
        ae_csv_header_write(&header, &writer->line, error) &&
        ae_job_run(&self->job, AE_CODES, (ae_host_sink){take_queries, &self->network}, NULL, error);
    /* In memory too, a row is a neighbour and not a query. */
    writer->array.shape[0] = writer->filled / AE_COUNT(NAMES);
    writer->array.shape[1] = AE_COUNT(NAMES);
    return ok;
}

static bool describe(FILE *stream, const void *json, ae_error *error) {
    (void)error;
    const double queries = ae_json_get_number(json, "queries");
    fprintf(stream, "wrote %.0f neighbour%s for %s%.0f quer%s\n",
            AE_COUNTED(ae_json_get_number(json, "neighbours")), queries == 1 ? "" : "each of ", queries,
            queries == 1 ? "y" : "ies");
    const double precision = ae_json_get_number(json, "precision"),
                 pca = ae_json_get_number(json, "pca_precision");
    if (isnan(precision))
        return true;
    fprintf(stream, "precision at %.0f: %.4f", ae_json_get_number(json, "neighbours"), precision);
    if (!isnan(pca))
        fprintf(stream, " (PCA: %.4f)", pca);
    fprintf(stream, ", over the %.0f queries with a label%s\n", ae_json_get_number(json, "labelled"),
            json_is_true(json_object_get(json, "same_rows")) ? "; none counts as its own neighbour" : "");
    return true;
}

static json_t *summarise(const search_job *self) {
    return json_pack("{sI sI sf ss sI so so sb}", "queries", (json_int_t)self->job.rows.count, "neighbours",
                     (json_int_t)self->wanted, "search_seconds", self->network.seconds, "metric",
                     ae_ivf_metric_name(&self->index->ivf), "labelled", (json_int_t)self->labels.labelled,
                     "precision", ae_json_number(ae_hits_precision(self->network.hits)), "pca_precision",
                     ae_json_number(ae_hits_precision(self->pca.hits)), "same_rows", self->labels.same_rows);
}

static bool check_metric(const ae_index *index, const ae_config *config, ae_error *error) {
    const ae_value *asked = ae_config_layer_value(config, AE_KEY_METRIC, AE_ALL_LAYERS);
    const char *stored = ae_ivf_metric_name(&index->ivf);
    return !asked->given || index->ivf.bits || strcmp(asked->text, stored) == 0 ||
           ae_fail(
               error, AE_BAD_INPUT,
               "%s has its codes sorted into bins by %s distance, so it cannot be searched by %s distance; "
               "make another with `aetrain index --metric %s`",
               ae_model_name(index->model), stored, asked->text, asked->text);
}

bool ae_search_index(ae_predictor *predictor, const ae_index *index, const ae_request *request,
                     ae_result **result, ae_error *error) {
    const ae_config *config = request->config;
    search_job self = {.index = index,
                       .probes =
                           ae_config_whole(config, AE_KEY_EXACT) ? 0 : ae_config_whole(config, AE_KEY_PROBES),
                       .wanted = ae_min(ae_config_whole(config, AE_KEY_NEIGHBOURS), index->ivf.count)};
    const bool ok =
        ae_row_writer_check_path(&self.writer, request->path, index->model, request->data, error) &&
        ae_check_unrefined(config, "an index is", error) && check_metric(index, config, error) &&
        ae_job_open(&self.job, predictor, request, (ae_job_options){0}, error) &&
        ae_query_labels_read(&self.labels, index, &self.job, request->path, error) &&
        measure_pca(&self, error) && open_lookup(&self.network, &self, &index->ivf, error) &&
        ae_write_output(request->path, write_all, &self, error) &&
        ae_result_with_array(result, summarise(&self), describe, &self.writer.array, error);
    ae_searcher_close(&self.network.searcher);
    ae_query_labels_clear(&self.labels);
    ae_row_writer_clear(&self.writer);
    ae_job_close(&self.job);
    return ok;
}
