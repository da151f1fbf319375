/* Some rows of a view with their statistics, as a row source that scales them while it stages them. */
#ifndef AE_DATA_SCALED_DATA_H
#define AE_DATA_SCALED_DATA_H

#include "data/row_source.h"
#include "data/scaling.h"

/* Zeroed means "no rows". It must stay where it is while rows made from it live. */
typedef struct {
    ae_subset subset;
    ae_column_statistics statistics;
    ae_host_buffer
        in_windows; /* an ae_missing_counts for each row's window, if the schema has one and they have any */
    ae_scaling scaling;
    size_t plane;     /* of the source, if it is sparse */
    float *constants; /* of the source */
    bool read_once;   /* a caller sets this if the rows go through the network only once */
} ae_scaled_data;

/* Close it even if this fails. */
bool ae_scaled_data_open(ae_scaled_data *scaled, ae_subset subset, ae_error *error);
void ae_scaled_data_close(ae_scaled_data *scaled);

/* There must be some rows. The arrays of the scaling must outlive the source. */
ae_row_source ae_scaled_data_source(ae_scaled_data *scaled, ae_scaling scaling);

/* Fails if the view has fewer rows than a window. */
bool ae_view_check_window(const ae_view *view, ae_error *error);

/* Takes the network's outputs for a row of the file to the file's units, at that row's own size. */
void ae_view_unscale(const ae_view *view, ae_scaling scaling, size_t row, const float *outputs,
                     double *features);

/* Gives the scaled input for a row of the file, with NaN for gaps. `scratch` has room for one row's features.
 * Returns how many of its categories are unseen. */
uint32_t ae_view_read_input(const ae_view *view, ae_scaling scaling, size_t row, double *scratch,
                            float *input);

#endif
