#include "report/table.h"

#include <math.h>

#include "base/memory.h"
#include "report/html.h"

typedef struct {
    size_t column;
    double error;
} ranked;

static int largest_first(const void *a, const void *b) {
    const ranked *first = a, *second = b;
    if (first->error != second->error)
        return first->error > second->error ? -1 : 1;
    return first->column < second->column ? -1 : 1;
}

/* A row's error in a column is the sum over its window. */
static double mean_of(const ae_page *page, ae_tally tally) {
    return tally.sum / (double)(tally.rows * ae_window(page->schema));
}

bool ae_write_column_errors(FILE *stream, const ae_page *page, ae_error *error) {
    enum { MOST = 200 };
    const ae_evaluation *evaluation = page->evaluation;
    ranked *ranks = ae_alloc(page->schema->count, sizeof *ranks, error);
    size_t count = 0;
    if (!ranks)
        return false;
    for (size_t i = 0; i < page->schema->count; i++)
        if (evaluation->columns[i].rows)
            ranks[count++] = (ranked){i, mean_of(page, evaluation->columns[i])};
    qsort(ranks, count, sizeof *ranks, largest_first);
    fputs(page->scaling.gives_shares ? "<h2>Error of each column</h2><p>Its mean part in a row's error."
                                     : "<h2>Error of each column</h2><p>The mean over its known cells, once "
                                       "scaled. For a standardised column, 1 is no better than its mean.",
          stream);
    if (count > MOST)
        fprintf(stream, " These are the largest %d of %zu.", MOST, count);
    fprintf(stream,
            "</p><div class='tall'><table class='errors'><tr><th>column<th>empty<th>autoencoder<th>%s<th>",
            evaluation->pca_columns ? "PCA" : "");
    for (const ranked *rank = ranks; rank < ranks + ae_min(count, MOST); rank++) {
        fputs("\n<tr><th>", stream);
        ae_html_column(stream, page->schema, rank->column);
        fprintf(stream, "<td>%zu<td><b>%.3g</b><td>",
                evaluation->rows[evaluation->shown] - evaluation->columns[rank->column].rows, rank->error);
        if (evaluation->pca_columns)
            fprintf(stream, "%.3g", mean_of(page, evaluation->pca_columns[rank->column]));
        fprintf(stream, "<td class='bar'><div style='width:%.0f%%'></div>",
                rank->error > 0 ? 100 * rank->error / ranks->error : 0);
    }
    fputs("</table></div>\n", stream);
    free(ranks);
    return true;
}

bool ae_any_tag_is_set(const ae_phrase *tags) {
    for (size_t i = 0; i < AE_EXAMPLE_ROWS; i++)
        if (*tags[i].text)
            return true;
    return false;
}

static void write_misses(FILE *stream, const ae_page *page, const double *values, const float *outputs,
                         const float *errors, ranked *ranks, double *rebuilt) {
    enum { SHOWN = 3 };
    const ae_schema *schema = page->schema;
    size_t count = 0;
    ae_unscale_sized_row(page->scaling, outputs, schema->features,
                         ae_row_size(page->scaling, values, schema->features), rebuilt);
    for (size_t i = 0; i < schema->count; i++) {
        ranks[count] = (ranked){i, errors[i]};
        count += !isnan(ranks[count].error);
    }
    qsort(ranks, count, sizeof *ranks, largest_first);
    for (const ranked *rank = ranks; rank < ranks + ae_min(count, SHOWN); rank++) {
        ae_phrase number;
        fputs("<td class='miss'><span>", stream);
        ae_html_column(stream, schema, rank->column);
        fputs("</span> ", stream);
        ae_html_text(stream, ae_column_decode(&schema->columns[rank->column], values, &number));
        fputs(" &rarr; ", stream);
        ae_html_text(stream, ae_column_decode(&schema->columns[rank->column], rebuilt, &number));
    }
}

bool ae_write_table_rows(FILE *stream, const ae_page *page, const ae_example_rows *examples,
                         ae_error *error) {
    const size_t features = page->schema->features;
    const bool named = ae_any_tag_is_set(examples->identifiers),
               labelled = ae_any_tag_is_set(examples->labels);
    ranked *ranks = ae_alloc(page->schema->count, sizeof *ranks, error);
    double *rebuilt = ranks ? ae_alloc(features, sizeof *rebuilt, error) : NULL;
    fprintf(stream,
            "<div class='wide'><table class='errors'><tr><th>row%s%s<th>error<th class='miss' "
            "colspan='3'>the cells "
            "that miss most: value &rarr; reconstruction",
            named ? "<th>id" : "", labelled ? "<th>label" : "");
    for (size_t i = 0; rebuilt && i < examples->count; i++) {
        fprintf(stream, "\n<tr><th>%u%s", examples->numbers[i], named ? "<td>" : "");
        ae_html_text(stream, examples->identifiers[i].text);
        fputs(labelled ? "<td>" : "", stream);
        ae_html_text(stream, examples->labels[i].text);
        fprintf(stream, "<td><b>%.3g</b>", examples->errors[i]);
        write_misses(stream, page, examples->values + i * features,
                     examples->reconstructions + i * ae_schema_width(page->schema) +
                         ae_place_in_window(page->schema, examples->numbers[i]),
                     examples->column_errors + i * page->schema->count, ranks, rebuilt);
    }
    fputs("</table></div>\n", stream);
    const bool ok = rebuilt != NULL;
    free(ranks);
    free(rebuilt);
    return ok;
}
