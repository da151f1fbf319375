/* Writes results that have a line for each row of the data, such as scores. They go to a CSV file, or their
 * numbers alone go to an array in memory. */
#ifndef AE_INFER_ROW_WRITER_H
#define AE_INFER_ROW_WRITER_H

#include "formats/csv_header.h"
#include "infer/job.h"
#include "infer/output.h"

/* Starts zeroed. A line is the row's number, the leading cells, the identifiers, the other cells, and the
 * time. */
typedef struct {
    ae_csv_line line; /* with no stream for memory */
    ae_texts identifiers, times;
    ae_tensor array; /* float64, for the caller to take */
    size_t row, filled;
} ae_row_writer;

/* Call the first before any work, and the second from within ae_write_output. `numbers` is how many numbers a
 * row has in memory. */
bool ae_row_writer_check_path(ae_row_writer *writer, const char *path, const ae_model *model,
                              const ae_data *data, ae_error *error);
bool ae_row_writer_start(ae_row_writer *writer, const ae_job *job, FILE *stream, size_t numbers,
                         ae_error *error);
void ae_row_writer_clear(ae_row_writer *writer);

/* Starts a header with "row", these names, which end with NULL, and those of the identifiers. */
ae_csv_header ae_row_writer_begin_header(ae_row_writer *writer, const char *const *names);

/* Adds the time's name, and writes the header. */
bool ae_row_writer_end_header(ae_row_writer *writer, ae_csv_header *header, ae_error *error);

void ae_row_writer_begin_row(ae_row_writer *writer);
void ae_row_writer_put_number(ae_row_writer *writer, double value, int digits);
void ae_row_writer_put_identifiers(ae_row_writer *writer);

/* An array in memory leaves the text out. */
void ae_row_writer_put_text(ae_row_writer *writer, const char *text);
void ae_row_writer_end_row(ae_row_writer *writer);

#endif
