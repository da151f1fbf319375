#include "infer/index_labels.h"

#include "base/checksum.h"
#include "base/memory.h"
#include "formats/cell.h"

enum { FINGERPRINTED_VALUES = 1 << 24 };

/* A checksum of the rows' features as floats, whatever their file's format. Of a large file it takes evenly
 * spaced rows. It is part of an index file's format. */
static bool take_fingerprint(const ae_job *job, uint32_t *sum, ae_error *error) {
    const ae_subset rows = job->scaled.subset;
    const size_t width = job->view.schema->features,
                 step = ae_divide_up(rows.count * width, FINGERPRINTED_VALUES);
    double *features = ae_alloc(width, sizeof *features, error);
    float *plain = features ? ae_alloc(width, sizeof *plain, error) : NULL;
    const bool ok = plain != NULL;
    *sum = 0;
    for (size_t row = 0; ok && row < rows.count; row += step) {
        ae_subset_row(rows, row, features);
        for (size_t j = 0; j < width; j++) /* with one NaN, and one zero */
            plain[j] = isnan(features[j]) ? NAN : (float)features[j] + 0;
        *sum = ae_crc32(*sum, plain, width * sizeof *plain);
    }
    free(features);
    free(plain);
    return ok;
}

/* Numbers labels by their keys, in the order in which those arrive. Starts zeroed. */
typedef struct {
    ae_string_table keys;
    uint32_t *of_rows; /* NULL if the rows have no labels */
    size_t labelled;
} numbering;

/* A label that is spelt as a key needs no folding. */
static bool number_label(numbering *self, const char *label, uint32_t *number, ae_error *error) {
    size_t index = ae_string_table_find(&self->keys, label);
    if (index == AE_NO_STRING) {
        char *key = ae_label_key(label, error);
        index = key ? ae_string_table_intern(&self->keys, key, strlen(key), error) : AE_NO_STRING;
        free(key);
    }
    *number = (uint32_t)index;
    self->labelled++;
    return index != AE_NO_STRING;
}

static bool number_rows(numbering *self, const ae_job *job, const char *output, ae_error *error) {
    ae_job_labels labels = {0};
    bool ok =
        ae_job_open_labels(job, output, &labels, error) &&
        (!labels.texts.count || (self->of_rows = ae_alloc(job->rows.count, sizeof *self->of_rows, error)));
    for (size_t row = 0; ok && self->of_rows && row < job->rows.count; row++) {
        const char *label = ae_texts_next(&labels.texts);
        self->of_rows[row] = AE_NO_LABEL;
        ok = ae_cell_is_gap(label) || number_label(self, label, &self->of_rows[row], error);
    }
    ae_job_close_labels(&labels);
    return ok;
}

static bool write_keys(FILE *stream, const void *content, ae_error *error) {
    (void)error;
    const ae_string_table *keys = content;
    for (size_t i = 0; i < keys->count; i++)
        fwrite(ae_string_table_text(keys, i), 1, strlen(ae_string_table_text(keys, i)) + 1, stream);
    return true;
}

static bool add_tensors(const numbering *self, const ae_job *job, ae_bundle *tensors, ae_error *error) {
    ae_index_labels labels = {.of_rows = self->of_rows};
    char *keys = ae_write_string(write_keys, &self->keys, &labels.key_bytes, error);
    labels.keys = keys;
    const bool ok = keys && take_fingerprint(job, &labels.fingerprint, error) &&
                    ae_index_add_labels(tensors, &labels, job->rows.count, error);
    free(keys);
    return ok;
}

bool ae_index_keep_labels(const ae_job *job, const char *output, ae_bundle *tensors, size_t *labelled,
                          ae_error *error) {
    numbering self = {0};
    const bool ok =
        number_rows(&self, job, output, error) && (!self.labelled || add_tensors(&self, job, tensors, error));
    *labelled = self.labelled;
    ae_string_table_clear(&self.keys);
    free(self.of_rows);
    return ok;
}

static bool start_from(numbering *self, const ae_index_labels *kept, ae_error *error) {
    for (const char *key = kept->keys; key < kept->keys + kept->key_bytes; key += strlen(key) + 1)
        if (ae_string_table_intern(&self->keys, key, strlen(key), error) == AE_NO_STRING)
            return false;
    return true;
}

static bool announce_unknown(const numbering *self, size_t known, const ae_job *job, ae_error *error) {
    size_t unknown = 0;
    for (size_t row = 0; self->of_rows && row < job->rows.count; row++)
        unknown += self->of_rows[row] >= known && self->of_rows[row] != AE_NO_LABEL;
    return !unknown ||
           ae_say(job->listener, error,
                  "note: %zu of the %zu queries have a label that no indexed row has, so all their "
                  "neighbours count as wrong.",
                  unknown, job->rows.count);
}

static bool compare_rows(ae_query_labels *labels, const ae_job *job, ae_error *error) {
    uint32_t fingerprint;
    if (!labels->labelled || job->rows.count != labels->index->ivf.count)
        return true;
    const bool ok = take_fingerprint(job, &fingerprint, error);
    labels->same_rows = ok && fingerprint == labels->index->labels.fingerprint;
    return ok;
}

bool ae_query_labels_read(ae_query_labels *labels, const ae_index *index, const ae_job *job,
                          const char *output, ae_error *error) {
    if (!index->labels.of_rows)
        return ae_config_is_default(job->config, AE_KEY_LABELS) ||
               ae_fail(error, AE_BAD_INPUT,
                       "%s has no labels to compare the queries' with; make it again with `aetrain index "
                       "--labels`",
                       ae_model_name(index->model));
    numbering self = {0};
    bool ok = start_from(&self, &index->labels, error);
    const size_t known = self.keys.count;
    ok = ok && number_rows(&self, job, output, error) && announce_unknown(&self, known, job, error);
    ae_string_table_clear(&self.keys);
    *labels = (ae_query_labels){index, self.of_rows, self.labelled, false};
    return ok && compare_rows(labels, job, error);
}

void ae_query_labels_clear(ae_query_labels *labels) {
    free(labels->of_queries);
    *labels = (ae_query_labels){0};
}

void ae_hits_add(ae_hits *hits, const ae_query_labels *labels, size_t query, const ae_neighbour *found,
                 size_t length, size_t wanted) {
    if (!labels->labelled || labels->of_queries[query] == AE_NO_LABEL)
        return;
    for (size_t i = 0; wanted && i < length && found[i].row < labels->index->ivf.count; i++) {
        if (labels->same_rows && found[i].row == query)
            continue;
        const uint32_t label = labels->index->labels.of_rows[found[i].row];
        hits->all += label != AE_NO_LABEL;
        hits->alike += label == labels->of_queries[query];
        wanted--;
    }
}
