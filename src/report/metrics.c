#include "report/metrics.h"

#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "spec/limits.h"

static void write_cell(FILE *stream, double value) {
    if (isnan(value))
        fputc(',', stream);
    else
        fprintf(stream, ",%.7g", value);
}

bool ae_metrics_write(FILE *stream, const void *history, ae_error *error) {
    (void)error;
    const ae_history *all = history;
    fputs(
        "stage,layer,epoch,train_error,validation_error,test_error,learning_rate,seconds,pseudo_likelihood\n",
        stream);
    for (size_t i = 0; i < all->count; i++) {
        const ae_epoch *epoch = &all->epochs[i];
        fputs(ae_stage_name(epoch->layer), stream);
        write_cell(stream, epoch->layer < 0 ? NAN : (double)epoch->layer);
        write_cell(stream, epoch->epoch);
        for (ae_set set = 0; set < AE_SET_COUNT; set++)
            write_cell(stream, epoch->errors[set]);
        write_cell(stream, epoch->learning_rate);
        fprintf(stream, ",%.4f", epoch->seconds);
        write_cell(stream, epoch->pseudo_likelihood);
        fputc('\n', stream);
    }
    return true;
}

static bool parse_row(const char *line, ae_epoch *epoch) {
    enum { LAYER, EPOCH, ERRORS, RATE = ERRORS + AE_SET_COUNT, SECONDS, PSEUDO_LIKELIHOOD, CELLS };
    double cells[CELLS] = {[PSEUDO_LIKELIHOOD] = NAN}; /* which older files lack */
    const int stage = strncmp(line, "masked,", strlen("masked,")) == 0 ? AE_MASKED_STAGE : AE_FINETUNING;
    line += strcspn(line, ",");
    for (size_t i = 0; i < PSEUDO_LIKELIHOOD || (i < CELLS && *line == ','); i++) {
        char *end;
        if (*line != ',')
            return false;
        cells[i] = strtod(++line, &end);
        cells[i] = end == line ? NAN : cells[i];
        line = end;
    }
    if (cells[LAYER] < 0 || cells[LAYER] >= AE_MAX_DEPTH || !(cells[EPOCH] >= 1 && cells[EPOCH] <= INT_MAX))
        return false;
    *epoch = (ae_epoch){isnan(cells[LAYER]) ? stage : (int)cells[LAYER],
                        (int)cells[EPOCH],
                        {cells[ERRORS], cells[ERRORS + 1], cells[ERRORS + 2]},
                        cells[RATE],
                        cells[SECONDS],
                        cells[PSEUDO_LIKELIHOOD]};
    return true;
}

bool ae_metrics_read(const char *path, ae_history *history, ae_error *error) {
    size_t size;
    char *text = ae_read_file(path, INT_MAX, &size, error), *rest = text;
    bool ok = text != NULL;
    for (size_t number = 1; ok && rest; number++) {
        const char *line = strsep(&rest, "\n");
        ae_epoch epoch;
        if (number > 1 && line[strspn(line, "\r")])
            ok = parse_row(line, &epoch)
                     ? ae_history_add(history, epoch, error)
                     : ae_fail(error, AE_BAD_INPUT, "%s:%zu: this is no row of metrics", path, number);
    }
    free(text);
    return ok;
}
