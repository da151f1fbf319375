/* report.html: one self-contained page about a run. */
#ifndef AE_REPORT_PAGE_H
#define AE_REPORT_PAGE_H

#include <stdio.h>

#include "base/architecture.h"
#include "base/history.h"

enum { AE_GALLERY_ROWS = 16 };

/* Some rows as the network sees them. Each array is [count, columns]. */
typedef struct {
    size_t count;
    size_t numbers[AE_GALLERY_ROWS]; /* in their file */
    float errors[AE_GALLERY_ROWS];
    float *originals, *reconstructions;
    float *baseline; /* PCA's reconstructions, or NULL */
} ae_gallery;

/* What was measured on the finished model. An error is NaN where its set is empty or PCA was left out. */
typedef struct {
    size_t rows[AE_SET_COUNT];
    double errors[AE_SET_COUNT], pca_errors[AE_SET_COUNT];
    ae_set shown;      /* the set that the rest describes */
    float *row_errors; /* [rows[shown]] */
    ae_gallery first, worst;
} ae_findings;

typedef struct {
    const char *title, *device, *engine, *precision;
    double seconds;
    const ae_architecture *shape;
    ae_image_shape image;
    const float *filters; /* the first layer's weights, [outputs, inputs] */
    const ae_history *history;
    const ae_findings *findings;
} ae_page;

/* An ae_writer for an ae_page. */
bool ae_page_write(FILE *stream, const void *page, ae_error *error);

#endif
