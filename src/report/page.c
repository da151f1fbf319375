#include "report/page.h"

#include <math.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/worker.h"
#include "report/chart.h"
#include "report/classes.h"
#include "report/codes.h"
#include "report/html.h"
#include "report/picture.h"
#include "report/table.h"
#include "report/units.h"

static void compare_with(FILE *stream, double error, double other, const char *name) {
    const double ratio = error / other;
    if (!(fabs(ratio - 1) >= 0.005))
        fprintf(stream, "the same as that of %s", name);
    else if (ratio < 0.005)
        fprintf(stream, "less than 1%% of that of %s", name);
    else if (ratio < 2)
        fprintf(stream, "%.0f%% %s that of %s", fmin(100 * fabs(ratio - 1), 99),
                ratio < 1 ? "below" : "above", name);
    else if (ratio >= 999.5)
        fprintf(stream, "at least 1,000 times that of %s", name);
    else
        fprintf(stream, "%.3g times that of %s", ratio, name);
}

static void write_verdict(FILE *stream, const ae_page *page) {
    const ae_evaluation *evaluation = page->evaluation;
    const double error = evaluation->errors[evaluation->shown],
                 pca = evaluation->pca_errors[evaluation->shown], means = evaluation->error_of_means;
    if (ae_classifies(page->shape) || isnan(error) || isnan(pca))
        return;
    fprintf(stream, "<p class='verdict'><b>%s</b> On the %s rows its error is ",
            error >= 0.98 * means ? "The autoencoder has learnt nothing that the column means do not tell."
            : error < 0.98 * pca  ? "The autoencoder beats PCA."
            : error <= 1.02 * pca + 1e-9 * means ? "The autoencoder is as good as PCA, and no better."
                                                 : "PCA beats the autoencoder.",
            ae_set_word(evaluation->shown));
    compare_with(stream, error, pca, "PCA");
    fputs(", and ", stream);
    compare_with(stream, error, means, "the column means");
    fputs(".</p>\n", stream);
}

static void write_notes(FILE *stream, const ae_page *page) {
    for (size_t i = 0; i < json_array_size(page->notes); i++) {
        const char *note = json_string_value(json_array_get(page->notes, i));
        fputs("<p class='note'>Note: ", stream);
        ae_html_text(stream, note ? note : "");
        fputs("</p>\n", stream);
    }
}

static void write_heading(FILE *stream, const ae_page *page) {
    ae_html_begin(stream, page->title);
    write_verdict(stream, page);
    fprintf(stream, "<p>%s with a %s code%s, trained in %.1f s on ",
            ae_architecture_describe(page->shape).text, ae_units_name(ae_code_units(page->shape)),
            page->shape->shortcut ? " and a shortcut" : "", page->seconds);
    ae_html_text(stream, page->device);
    fputs(" (", stream);
    ae_html_text(stream, page->engine);
    fputs(", ", stream);
    ae_html_text(stream, page->precision);
    fputs(").</p>\n", stream);
    write_notes(stream, page);
}

static void write_errors(FILE *stream, const ae_page *page) {
    const ae_evaluation *evaluation = page->evaluation;
    const bool of_counts = page->scaling.gives_shares;
    fprintf(stream,
            "<h2>Reconstruction error</h2><p>%s Lower is better.</p><table "
            "class='errors'><tr><th><th>rows<th>autoencoder",
            of_counts ? "The Kullback-Leibler divergence of the output's shares from those of a row's "
                        "counts, in nats, averaged over rows."
                      : "The squared difference between scaled input and output, summed over columns and "
                        "averaged over rows.");
    if (!of_counts)
        fprintf(stream, "<th>PCA, %zu components", ae_min(ae_code_size(page->shape), page->shape->widths[0]));
    for (ae_set set = 0; set < AE_SET_COUNT; set++) {
        if (!evaluation->rows[set])
            continue;
        fprintf(stream, "<tr><th>%s<td>%zu<td><b>%.4g</b><td>", ae_set_word(set), evaluation->rows[set],
                evaluation->errors[set]);
        if (isnan(evaluation->pca_errors[set]))
            fputs(of_counts ? "" : "not computed", stream);
        else
            fprintf(stream, "%.4g", evaluation->pca_errors[set]);
    }
    fputs("</table>\n", stream);
}

static void write_curves(FILE *stream, const ae_page *page) {
    const ae_history *history = page->history;
    if (!history->count)
        return;
    fputs("<h2>Training</h2><p>", stream);
    for (ae_set set = 0; set < AE_SET_COUNT; set++)
        if (page->evaluation->rows[set])
            fprintf(stream, "<span class='key %s'>%s</span>", ae_set_name(set), ae_set_word(set));
    if (!isnan(page->evaluation->pca_errors[page->evaluation->shown]))
        fputs("<span class='key pca'>PCA</span>", stream);
    fputs(" The training error is a mean over the epoch, while the weights move.</p><div class='charts'>",
          stream);
    for (size_t first = 0, end = 0; first < history->count; first = end) {
        const int layer = history->epochs[first].layer;
        while (end < history->count && history->epochs[end].layer == layer)
            end++;
        if (layer == AE_FINETUNING)
            fputs("<figure><figcaption>Fine-tuning</figcaption>", stream);
        else if (layer == AE_MASKED_STAGE)
            fputs("<figure><figcaption>Masked networks: hidden cells</figcaption>", stream);
        else
            fprintf(stream, "<figure><figcaption>Pretraining of layer %d: %zu to %zu units</figcaption>",
                    layer, page->shape->widths[layer], page->shape->widths[layer + 1]);
        ae_chart_curves(stream, history->epochs + first, end - first,
                        layer == AE_FINETUNING ? page->evaluation->pca_errors[page->evaluation->shown] : NAN);
        fputs("</figure>\n", stream);
    }
    fputs("</div>\n", stream);
}

/* A row that is no picture is drawn as one line of cells. */
static ae_image_shape picture_shape(const ae_page *page) {
    return page->schema->image.height ? page->schema->image : (ae_image_shape){1, page->shape->widths[0], 1};
}

static bool write_strip(FILE *stream, const ae_page *page, const char *name, const float *rows, size_t count,
                        ae_palette palette, ae_error *error) {
    bool ok = true;
    fprintf(stream, "<tr><th>%s", name);
    for (size_t i = 0; ok && i < count; i++) {
        fputs("<td>", stream);
        ok = ae_picture_write(stream, rows + i * page->shape->widths[0], picture_shape(page), palette, name,
                              error);
    }
    fputc('\n', stream);
    return ok;
}

static void write_tags(FILE *stream, const char *name, const ae_phrase *tags, size_t count) {
    if (!ae_any_tag_is_set(tags))
        return;
    fprintf(stream, "<tr><th>%s", name);
    for (size_t i = 0; i < count; i++) {
        fputs("<td><div class='tag'>", stream);
        ae_html_text(stream, tags[i].text);
        fputs("</div>", stream);
    }
}

static bool write_examples(FILE *stream, const ae_page *page, const ae_example_rows *examples,
                           ae_error *error) {
    if (!page->schema->image.height)
        return ae_write_table_rows(stream, page, examples, error);
    const size_t count = examples->count, values = count * page->shape->widths[0];
    float *differences = ae_alloc(values, sizeof *differences, error);
    if (!differences)
        return false;
    for (size_t i = 0; i < values; i++)
        differences[i] = examples->reconstructions[i] - examples->originals[i];
    const ae_palette plain = ae_palette_of(examples->originals, values);
    const ae_palette diverging = {plain.low - plain.high, plain.high - plain.low, true};

    fputs("<div class='wide'><table class='examples'><tr><th>row", stream);
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "<td>%u", examples->numbers[i]);
    write_tags(stream, "id", examples->identifiers, count);
    write_tags(stream, "label", examples->labels, count);
    const bool ok =
        write_strip(stream, page, "original", examples->originals, count, plain, error) &&
        write_strip(stream, page, "reconstruction", examples->reconstructions, count, plain, error) &&
        write_strip(stream, page, "difference", differences, count, diverging, error);
    fputs("<tr><th>error", stream);
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "<td>%.3g", examples->errors[i]);
    free(differences);
    if (!ok ||
        (examples->baseline && !write_strip(stream, page, "PCA", examples->baseline, count, plain, error)))
        return false;
    fputs("</table></div>\n", stream);
    return true;
}

static bool write_filters(FILE *stream, const ae_page *page, ae_error *error) {
    enum { MOST = 96 };
    const size_t inputs = page->shape->widths[0], count = ae_min(page->shape->widths[1], MOST);
    fprintf(
        stream,
        "<h2>First-layer filters</h2><p>The weights of %zu of the %zu units, each scaled to its own largest."
        "</p><div class='filters%s'>",
        count, page->shape->widths[1], page->schema->image.height ? "" : " flat");
    bool ok = true;
    for (const float *filter = page->filters; ok && filter < page->filters + count * inputs;
         filter += inputs) {
        const ae_palette range = ae_palette_of(filter, inputs);
        const float largest = fmaxf(-range.low, range.high);
        ok = ae_picture_write(stream, filter, picture_shape(page), (ae_palette){-largest, largest, true},
                              "filter", error);
    }
    fputs("</div>\n", stream);
    return ok;
}

static bool write_reconstructions(FILE *stream, const ae_page *page, ae_error *error) {
    const ae_evaluation *evaluation = page->evaluation;
    const bool labelled = ae_any_tag_is_set(evaluation->first.labels);
    write_errors(stream, page);
    if (!ae_write_units(stream, page, error))
        return false;
    if (evaluation->columns && !ae_write_column_errors(stream, page, error))
        return false;
    fprintf(stream, "<h2>Reconstructions</h2><p>%s %s rows%s.%s</p>", labelled ? "Some" : "The first",
            ae_set_word(evaluation->shown), labelled ? ", spread over the labels" : "",
            page->schema->image.height ? " In a difference, red is too high and blue is too low." : "");
    return write_examples(stream, page, &evaluation->first, error);
}

static bool write_results(FILE *stream, const ae_page *page, ae_error *error) {
    write_heading(stream, page);
    if (ae_classifies(page->shape))
        ae_write_classes(stream, page);
    else if (!write_reconstructions(stream, page, error))
        return false;
    write_curves(stream, page);
    return true;
}

static bool write_row_errors(FILE *stream, const ae_page *page, ae_error *error) {
    const ae_evaluation *evaluation = page->evaluation;
    const char *shown = ae_set_word(evaluation->shown);
    if (ae_classifies(page->shape))
        return true;
    fprintf(stream, "<h2>Error of each %s row</h2><div class='wide histogram'>", shown);
    ae_chart_histogram(stream, evaluation->row_errors.bytes, evaluation->rows[evaluation->shown]);
    fprintf(stream, "</div>\n<h2>The worst %s rows</h2>", shown);
    return write_examples(stream, page, &evaluation->worst, error);
}

typedef struct {
    bool (*write)(FILE *stream, const ae_page *page, ae_error *error);
    const ae_page *page;
    char *text;
    size_t size;
    ae_error error;
} section;

static bool write_section(FILE *stream, const void *content, ae_error *error) {
    const section *own = content;
    return own->write(stream, own->page, error);
}

static void render_section(void *user) {
    section *own = user;
    own->text = ae_write_string(write_section, own, &own->size, &own->error);
}

/* Compressing the pictures takes most of the time, and each section has some. */
bool ae_page_write(FILE *stream, const void *content, ae_error *error) {
    section sections[] = {{.write = write_results, .page = content},
                          {.write = write_row_errors, .page = content},
                          {.write = ae_write_codes, .page = content},
                          {.write = write_filters, .page = content}};
    ae_run_together(render_section, sections, sizeof *sections, AE_COUNT(sections));
    bool ok = true;
    for (section *own = sections; own < sections + AE_COUNT(sections); own++) {
        if (own->text)
            fwrite(own->text, 1, own->size, stream);
        else if (ok)
            *error = own->error;
        ok = ok && own->text;
        free(own->text);
    }
    ae_html_end(stream);
    return ok;
}
