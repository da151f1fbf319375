#include "report/classes.h"

#include <math.h>

#include "report/html.h"

static void write_shares(FILE *stream, const ae_evaluation *evaluation) {
    fputs("<h2>Classification error</h2><p>The share of the labelled rows whose likeliest class is not their "
          "label.</p><table class='errors'><tr><th><th>wrong",
          stream);
    for (ae_set set = 0; set < AE_SET_COUNT; set++)
        if (!isnan(evaluation->errors[set]))
            fprintf(stream, "<tr><th>%s<td><b>%.2f%%</b>", ae_set_word(set), 100 * evaluation->errors[set]);
    fputs("</table>\n", stream);
}

/* Mistakes are few, so their colour goes with the root of their share. */
static void write_label(FILE *stream, const ae_column *classes, size_t label, const size_t *counts,
                        bool cells) {
    const bool known = label < classes->category_count;
    size_t rows = 0;
    for (size_t i = 0; i < classes->category_count; i++)
        rows += counts[i];
    if (!rows)
        return;
    fputs("\n<tr><th>", stream);
    ae_html_text(stream, known ? classes->categories[label] : "(other)");
    for (size_t i = 0; cells && i < classes->category_count; i++)
        if (counts[i])
            fprintf(stream, "<td class='%s' style='--share:%.0f%%'>%zu", i == label ? "train" : "test",
                    (i == label ? 40 : 100) *
                        fmin(1, sqrt((double)counts[i] / (double)rows) * (i == label ? 1 : 2)),
                    counts[i]);
        else
            fputs("<td>", stream);
    fprintf(stream, "<td>%.1f%%", known ? 100 - 100 * (double)counts[label] / (double)rows : 100);
}

void ae_write_classes(FILE *stream, const ae_page *page) {
    enum { MOST_COLUMNS = 100 };
    const ae_column *classes = &page->schema->classes;
    const size_t count = classes->category_count;
    const bool cells = count <= MOST_COLUMNS;
    write_shares(stream, page->evaluation);
    fprintf(stream,
            "<h2>Confusion matrix</h2><p>The %s rows, with a line for each label%s.</p><div class='tall'>"
            "<table class='confusion'><tr><th>",
            ae_set_word(page->evaluation->shown),
            cells ? " and a column for each answer" : "; there are too many classes to show each answer");
    for (size_t i = 0; cells && i < count; i++) {
        fputs("<th>", stream);
        ae_html_text(stream, classes->categories[i]);
    }
    fputs("<th>wrong", stream);
    for (size_t label = 0; label <= count; label++)
        write_label(stream, classes, label, page->evaluation->confusion + label * count, cells);
    fputs("</table></div>\n", stream);
}
