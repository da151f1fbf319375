/* Picking out some rows for the report, with all that it shows of them. */
#ifndef AE_API_GALLERY_H
#define AE_API_GALLERY_H

#include "api/inputs.h"
#include "model/pass.h"
#include "report/page.h"

typedef struct {
    const ae_model *model;
    ae_chain encoder;
    ae_chain network, baseline; /* that reconstruct; each has no layers if there is none */
    ae_subset shown;
    const ae_rows *rows;   /* of the shown set */
    const ae_data *labels; /* a file of them, or NULL */
    const float *row_errors;
} ae_examination;

/* `places` index the shown set. Clear the gallery even if this fails. */
bool ae_gallery_fill(const ae_examination *exam, const size_t *places, size_t count, ae_gallery *gallery,
                     ae_error *error);
void ae_gallery_clear(ae_gallery *gallery);

/* Fills in the findings' map, and their gallery of neighbours. */
bool ae_map_codes(const ae_examination *exam, ae_findings *findings, ae_error *error);

#endif
