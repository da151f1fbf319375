/* What the report shows: the evaluation of a finished model, and the facts of its run. */
#ifndef AE_REPORT_CONTENTS_H
#define AE_REPORT_CONTENTS_H

#include <jansson.h>

#include "base/host_buffer.h"
#include "spec/scaling.h"
#include "spec/schema.h"
#include "spec/snapshot.h"

enum { AE_EXAMPLE_ROWS = 16 };

/* Some rows as the network sees them. Each array is [count, the network's input], but for `values`. */
typedef struct {
    size_t count;
    uint32_t numbers[AE_EXAMPLE_ROWS];                               /* in their file */
    ae_phrase identifiers[AE_EXAMPLE_ROWS], labels[AE_EXAMPLE_ROWS]; /* empty where there are none */
    float errors[AE_EXAMPLE_ROWS];
    double *values; /* [count, features], in the file's units, with NaN for gaps */
    float *originals, *reconstructions;
    float *baseline;      /* PCA's reconstructions, or NULL */
    float *column_errors; /* [count, the schema's columns], unless the rows are pictures */
} ae_example_rows;

enum { AE_MAP_ROWS = 2000, AE_NEIGHBOURS_SHOWN = 3 };

/* A sample of rows, placed by the two main directions of their codes. */
typedef struct {
    size_t count;
    float (*points)[2];
    ae_phrase *labels;          /* empty where there are none */
    size_t places[AE_MAP_ROWS]; /* among the shown rows */
} ae_code_map;

enum { AE_EXCITING_ROWS = 5 };

/* What one unit of a top-k code does on the training rows. */
typedef struct {
    size_t firings;
    uint32_t
        rows[AE_EXCITING_ROWS]; /* in their file: those that excite it most, as many as it has fired on */
    float values[AE_EXCITING_ROWS];
} ae_unit_record;

/* What was measured on the finished model. An error is NaN where its set is empty or PCA was left out. */
typedef struct {
    size_t rows[AE_SET_COUNT];
    double errors[AE_SET_COUNT], pca_errors[AE_SET_COUNT];
    double error_of_means;           /* of the training rows, as the output for each of the shown ones */
    ae_set shown;                    /* the set that the rest describes */
    ae_host_buffer row_errors;       /* a float for each row; NaN where it has no known cell */
    ae_tally *columns, *pca_columns; /* the errors of the schema's columns; NULL for pictures */
    size_t *confusion;               /* a classifier's counts: [classes + 1 for other labels, classes] */
    ae_example_rows first, worst;
    ae_unit_record *units; /* of a top-k code, or NULL */
    size_t dead_units;
    ae_code_map map;
    ae_example_rows near; /* some of the map's rows, each followed by its nearest there */
} ae_evaluation;

static inline double ae_unexplained_variance(const ae_evaluation *evaluation) {
    return evaluation->errors[evaluation->shown] / evaluation->error_of_means;
}

typedef struct {
    const char *title, *device, *engine, *precision;
    double seconds;
    const ae_architecture *shape;
    const ae_schema *schema;
    ae_scaling scaling;
    const float *filters; /* the first layer's weights, [outputs, inputs] */
    const ae_history *history;
    const ae_evaluation *evaluation;
    const json_t *notes; /* the run's, as a list of texts; or NULL */
} ae_page;

#endif
