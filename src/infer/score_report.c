#include "infer/score_report.h"

#include "base/memory.h"
#include "infer/preconditions.h"

bool ae_score_report_check(const ae_model *model, const ae_request *request, ae_error *error) {
    const char *path = ae_config_text(request->config, AE_KEY_REPORT), *dot = strrchr(path, '.');
    if (*path && !(dot && (strcasecmp(dot, ".html") == 0 || strcasecmp(dot, ".htm") == 0)))
        return ae_fail(error, AE_BAD_INPUT, "the report's name, '%s', must end with .html", path);
    return !*path || ae_check_output(path, model, request->data, error);
}

bool ae_score_report_open(ae_score_report *report, const ae_job *job, ae_error *error) {
    report->job = ae_config_is_default(job->config, AE_KEY_REPORT) ? NULL : job;
    return !report->job || ae_host_buffer_create(&report->scores, job->rows.count * sizeof(float),
                                                 job->view.data->budget, error);
}

void ae_score_report_close(ae_score_report *report) {
    ae_host_buffer_release(&report->scores);
}

/* One event raises all the windows that hold it, so of windows that overlap only the highest is listed.
 * Returns false if that is not this one. */
static bool replace_overlapping(ae_score_report *report, size_t window_start, double score) {
    for (ae_top_row *other = report->top; other < report->top + report->top_count; other++)
        if (window_start - other->window_start < ae_window(report->job->view.schema)) {
            if (other->score >= score)
                return false;
            memmove(other, other + 1, (size_t)(report->top + --report->top_count - other) * sizeof *other);
            break;
        }
    return true;
}

void ae_score_report_add(ae_score_report *report, ae_row_score row, const ae_cause causes[AE_CAUSES]) {
    if (!report->job)
        return;
    const size_t start = ae_window_start(report->job->view.schema, row.row);
    ((float *)report->scores.bytes)[row.row] = (float)row.score;
    if (isnan(row.score) || !replace_overlapping(report, start, row.score))
        return;
    size_t place = report->top_count;
    for (; place > 0 && report->top[place - 1].score < row.score; place--)
        report->top[place] = report->top[place - 1];
    report->top[place] = (ae_top_row){.row = row.culprit, .window_start = start, .score = row.score};
    memcpy(report->top[place].causes, causes, sizeof report->top->causes);
    report->top_count = ae_min(report->top_count + 1, AE_TOP_ROWS);
}

/* Without masked networks, the flags must tell: an event has entered the window where they start. If they
 * start with the file, it has left the window where they end. */
static size_t row_by_flags(const ae_score_report *report, size_t window_start, float threshold) {
    const float *scores = report->scores.bytes;
    const size_t window = ae_window(report->job->view.schema), last = window_start + window - 1;
    size_t first = last, end = last + 1;
    if (!(scores[last] > threshold))
        return last;
    while (first > window_start && scores[first - 1] > threshold)
        first--;
    if (first >= window || first == last)
        return first;
    while (end < report->job->rows.count && scores[end] > threshold)
        end++;
    return end <= last + window && end < report->job->rows.count ? end - window : first;
}

static ae_phrase first_cell(const ae_texts *texts, size_t row) {
    return texts->count ? ae_view_cell(texts->view, row, texts->columns[0]) : (ae_phrase){""};
}

static void describe_row(const ae_job *job, const ae_texts *identifiers, const ae_texts *times,
                         double *features, ae_top_row *top) {
    top->identifier = first_cell(identifiers, top->row);
    top->time = first_cell(times, top->row);
    ae_subset_row(job->scaled.subset, top->row, features);
    for (size_t i = 0; i < AE_CAUSES && top->causes[i].column != SIZE_MAX; i++) {
        ae_phrase room;
        snprintf(top->values[i].text, sizeof top->values[i].text, "%s",
                 ae_column_decode(&job->view.schema->columns[top->causes[i].column], features, &room));
    }
}

bool ae_score_report_write(ae_score_report *report, double threshold, size_t anomalies, ae_error *error) {
    const ae_job *job = report->job;
    if (!job)
        return true;
    ae_texts identifiers = {0}, times = {0};
    double *features = ae_alloc(job->view.schema->features, sizeof *features, error);
    bool ok = features && ae_job_list_columns(job, AE_IDENTIFIER, &identifiers, error) &&
              ae_job_list_columns(job, AE_TIME, &times, error);
    ae_score_page page = {basename(job->view.data->path),
                          job->view.schema,
                          report->scores.bytes,
                          job->rows.count,
                          anomalies,
                          threshold,
                          report->top,
                          report->top_count,
                          .is_series = times.count || ae_window(job->view.schema) > 1};
    for (ae_top_row *top = report->top; ok && top < report->top + report->top_count; top++) {
        if (top->row == SIZE_MAX)
            top->row = row_by_flags(report, top->window_start, (float)threshold);
        describe_row(job, &identifiers, &times, features, top);
    }
    for (size_t i = 0; ok && i < AE_TIME_MARKS; i++)
        page.times[i] = first_cell(&times, ae_row_of_mark(i, page.rows));
    ok = ok && ae_write_file(ae_config_text(job->config, AE_KEY_REPORT), ae_score_page_write, &page, error);
    ae_texts_clear(&identifiers);
    ae_texts_clear(&times);
    free(features);
    return ok;
}
