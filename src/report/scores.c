#include "report/scores.h"

#include <math.h>

#include "base/plural.h"
#include "report/html.h"

/* A few wild rows would press all others into a line. */
static ae_score_range range_of(const ae_score_page *page, bool *is_cut) {
    const double REACH = 4; /* times the way from the lowest score to the threshold */
    double lowest = page->threshold, highest = page->threshold;
    for (size_t i = 0; i < page->rows; i++)
        if (isfinite(page->scores[i])) {
            lowest = fmin(lowest, page->scores[i]);
            highest = fmax(highest, page->scores[i]);
        }
    const double most = lowest + REACH * (page->threshold - lowest);
    *is_cut = most > lowest && highest > most;
    return (ae_score_range){lowest, *is_cut ? most : highest, page->threshold};
}

static void write_chart(FILE *stream, const ae_score_page *page) {
    bool is_cut;
    const ae_score_range range = range_of(page, &is_cut);
    fprintf(stream, "<h2>%s</h2><p>The dashed line is the threshold.",
            page->is_series ? "Scores over time" : "Scores");
    if (is_cut)
        fprintf(stream, " Higher scores than %.3g are drawn as that.", range.highest);
    fputs("</p><div class='wide histogram'>", stream);
    if (page->is_series)
        ae_chart_series(stream, page->scores, page->rows, range, page->times);
    else
        ae_chart_scores(stream, page->scores, page->rows, range);
    fputs("</div>\n", stream);
}

static void write_cell(FILE *stream, bool wanted, const char *text) {
    fputs(wanted ? "<td class='miss'>" : "", stream);
    ae_html_text(stream, text);
}

static void write_top_rows(FILE *stream, const ae_score_page *page) {
    const ae_top_row *end = page->top + page->top_count;
    bool named = false, timed = false;
    for (const ae_top_row *top = page->top; top < end; top++) {
        named = named || *top->identifier.text;
        timed = timed || *top->time.text;
    }
    fprintf(stream,
            "<h2>The top rows</h2><p>A cause is a column, with the row's value in it and its share of the "
            "score.%s</p>"
            "<div class='wide'><table class='errors'><tr><th>row%s%s<th>score<th class='miss' "
            "colspan='%d'>causes",
            ae_window(page->schema) > 1 ? " A score is that of a window, and the row is where that window "
                                          "goes wrong. Of windows that overlap, only the highest is listed."
                                        : "",
            named ? "<th class='miss'>id" : "", timed ? "<th class='miss'>time" : "", AE_CAUSES);
    for (const ae_top_row *top = page->top; top < end; top++) {
        fprintf(stream, "\n<tr><th>%zu", top->row);
        write_cell(stream, named, top->identifier.text);
        write_cell(stream, timed, top->time.text);
        fprintf(stream, "<td%s><b>%.3g</b>",
                (float)top->score > (float)page->threshold ? " class='flagged'" : "", top->score);
        for (size_t i = 0; i < AE_CAUSES && top->causes[i].share >= 0.005; i++) {
            fputs("<td class='miss'><span>", stream);
            ae_html_column(stream, page->schema, top->causes[i].column);
            fputs("</span> ", stream);
            ae_html_text(stream, top->values[i].text);
            fprintf(stream, " <span>(%.0f%%)</span>", 100 * top->causes[i].share);
        }
    }
    fputs("</table></div>\n", stream);
}

bool ae_score_page_write(FILE *stream, const void *content, ae_error *error) {
    (void)error;
    const ae_score_page *page = content;
    ae_html_begin(stream, page->title);
    fprintf(stream,
            "<p class='verdict'>%zu of the %zu row%s (%.3g%%) %s a score above the threshold, which is "
            "%.3g.</p>\n",
            page->anomalies, AE_COUNTED(page->rows), 100 * (double)page->anomalies / (double)page->rows,
            page->anomalies == 1 ? "has" : "have", page->threshold);
    write_chart(stream, page);
    write_top_rows(stream, page);
    ae_html_end(stream);
    return true;
}
