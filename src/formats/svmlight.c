#include "formats/svmlight.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "formats/lines.h"
#include "spec/limits.h"

enum { LONGEST_LABEL = 95 };

/* Goes to the end of a word, which a comment ends too. */
static const char *end_of_word(const char *text) {
    while ((unsigned char)*text > ' ' && *text != '#')
        text++;
    return text;
}

static bool ends_line(const char *text) {
    return !*text || *text == '#' || *text == '\r' || *text == '\n';
}

/* A row with several labels has commas between them, and one with none starts with a pair. */
static size_t label_length(const char *line) {
    const size_t length = (size_t)(end_of_word(line) - line);
    return memchr(line, ':', length) ? 0 : length;
}

static const char *first_pair(const char *line) {
    const char *next = ae_skip_blanks(line + label_length(line));
    return strncmp(next, "qid:", strlen("qid:")) == 0 ? ae_skip_blanks(end_of_word(next)) : next;
}

/* Gives the text of a pair's value, or NULL. */
static const char *scan_index(const char *pair, size_t *index) {
    const char *colon = ae_scan_whole(pair, index);
    return colon && *colon == ':' ? colon + 1 : NULL;
}

/* ---- Telling it from a table ---- */

static bool has_numbers_for_label(const char *line) {
    const char *end = line + label_length(line);
    for (double value; line && line < end; line = line && *line == ',' ? line + 1 : line == end ? end : NULL)
        line = ae_scan_real(line, &value);
    return line != NULL;
}

/* A word that the end of the text may have cut short is not judged. */
static bool count_pairs(const char *line, bool is_cut, size_t *pairs) {
    for (const char *next = first_pair(line); !ends_line(next); next = ae_skip_blanks(end_of_word(next))) {
        size_t index;
        double value;
        const char *text = scan_index(next, &index), *end = end_of_word(next);
        if (is_cut && !*end)
            break;
        if (!text || ae_scan_real(text, &value) != end)
            return false;
        ++*pairs;
    }
    return true;
}

/* The first few pairs decide, so that a later fault is told as this format's. */
bool ae_is_svmlight(const char *start) {
    enum { ENOUGH_PAIRS = 2, LONG_START = 1024 };
    const bool is_cut = strlen(start) > LONG_START;
    size_t pairs = 0;
    start += strncmp(start, AE_BOM, strlen(AE_BOM)) == 0 ? strlen(AE_BOM) : 0;
    for (const char *line = start; *line && pairs < ENOUGH_PAIRS; line += strspn(line, "\n")) {
        line = ae_skip_blanks(line);
        if (!has_numbers_for_label(line) || !count_pairs(line, is_cut, &pairs))
            return pairs >= ENOUGH_PAIRS;
        line = strchrnul(line, '\n');
    }
    return pairs > 0;
}

/* ---- Both passes ---- */

static bool refuse_pair(const ae_lines *lines, const char *pair, ae_error *error) {
    return ae_lines_refuse(lines, error, "'%.*s' is not an index and a value, such as 7:0.5",
                           (int)ae_min((size_t)(end_of_word(pair) - pair), 40), pair);
}

/* scikit-learn writes a row with neither labels nor values as a blank. */
static bool is_row(const char *line) {
    const char *first = ae_skip_blanks(line);
    return *line && *first != '#';
}

typedef struct {
    ae_svmlight *survey;
    size_t lowest, highest; /* of the indices */
} measures;

static void heed_comment(ae_svmlight *survey, const char *line) {
    const bool zero = strcmp(line, "# Column indices are zero-based") == 0;
    if (zero || strcmp(line, "# Column indices are one-based") == 0) {
        survey->first_index = !zero;
        survey->first_index_is_sure = true;
    }
}

static bool measure_row(measures *self, const ae_lines *lines, const char *line, ae_error *error) {
    ae_svmlight *survey = self->survey;
    survey->size.rows++;
    survey->label_bytes = ae_max(survey->label_bytes, ae_min(label_length(line), LONGEST_LABEL) + 1);
    for (const char *pair = first_pair(line); *pair && *pair != '#'; survey->size.entries++) {
        size_t index;
        const char *value = scan_index(pair, &index);
        if (!value)
            return refuse_pair(lines, pair, error);
        if (index > AE_MAX_WIDTH)
            return ae_lines_refuse(lines, error, "the index %zu is past the limit of %d columns", index,
                                   AE_MAX_WIDTH);
        self->lowest = ae_min(self->lowest, index);
        self->highest = ae_max(self->highest, index);
        pair = ae_skip_blanks(end_of_word(value));
    }
    return true;
}

bool ae_svmlight_measure(ae_svmlight *survey, ae_text_file *file, ae_error *error) {
    *survey = (ae_svmlight){.first_index = 1};
    measures self = {survey, SIZE_MAX, 0};
    ae_lines lines = {.file = file};
    char *line;
    bool ok = true;
    while (ok && (ok = ae_lines_next(&lines, &line, error)) && line)
        if (is_row(line))
            ok = measure_row(&self, &lines, ae_skip_blanks(line), error);
        else
            heed_comment(survey, line);
    ae_lines_close(&lines);
    survey->first_index = ae_min(survey->first_index, self.lowest);
    survey->first_index_is_sure |= !self.lowest;
    survey->size.columns = self.highest + 1 - survey->first_index;
    return ok;
}

static bool read_row(const ae_svmlight *survey, const ae_lines *lines, const char *line, size_t row,
                     ae_entry_sink sink, ae_error *error) {
    for (const char *pair = first_pair(line), *end; *pair && *pair != '#'; pair = ae_skip_blanks(end)) {
        size_t index;
        double value;
        const char *text = scan_index(pair, &index);
        if (!text || !(end = ae_scan_real(text, &value)) || end != end_of_word(end))
            return refuse_pair(lines, pair, error);
        if (!ae_is_sparse_value(value))
            return ae_lines_refuse(lines, error, "the value at index %zu %s", index,
                                   ae_sparse_value_problem(value));
        if (!sink.add(sink.user, row, index - survey->first_index, value, error))
            return false;
    }
    return true;
}

bool ae_svmlight_read(const ae_svmlight *survey, ae_text_file *file, ae_entry_sink sink, char *labels,
                      ae_error *error) {
    ae_lines lines = {.file = file};
    char *line;
    bool ok = true;
    file->last_pass = true;
    for (size_t row = 0; ok && (ok = ae_lines_next(&lines, &line, error)) && line;) {
        if (!is_row(line))
            continue;
        const char *start = ae_skip_blanks(line);
        ok = row < survey->size.rows ||
             ae_lines_refuse(&lines, error, "the file changed while it was being read");
        if (ok)
            memcpy(labels + row * survey->label_bytes, start,
                   ae_min(label_length(start), survey->label_bytes - 1));
        ok = ok && read_row(survey, &lines, start, row++, sink, error);
    }
    ae_lines_close(&lines);
    return ok;
}
