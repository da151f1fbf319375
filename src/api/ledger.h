/* A table of findings with a line for each row of the data: a CSV file, or an array of its numbers in memory.
 */
#ifndef AE_API_LEDGER_H
#define AE_API_LEDGER_H

#include "api/job.h"
#include "api/output.h"
#include "formats/csv_header.h"

/* Starts zeroed. A line is the row's number, the leading cells, the identifiers, and the other cells. */
typedef struct {
    ae_csv_line line; /* with no stream for memory */
    ae_texts identifiers;
    ae_tensor array; /* float64, for the caller to take */
    size_t row, filled;
} ae_ledger;

/* Call the first before any work, and the second from a producer. `numbers` is how many a row has in memory.
 */
bool ae_ledger_check(ae_ledger *ledger, const char *path, const ae_model *model, const ae_data *data,
                     ae_error *error);
bool ae_ledger_start(ae_ledger *ledger, const ae_job *job, FILE *stream, size_t numbers, ae_error *error);
void ae_ledger_clear(ae_ledger *ledger);

/* Starts a header with "row", these names, which end with NULL, and those of the identifiers. */
ae_csv_header ae_ledger_head(ae_ledger *ledger, const char *const *names);

void ae_ledger_row(ae_ledger *ledger);
void ae_ledger_number(ae_ledger *ledger, double value, int digits);
void ae_ledger_identifiers(ae_ledger *ledger);

/* Memory gets no text. */
void ae_ledger_text(ae_ledger *ledger, const char *text);
void ae_ledger_end(ae_ledger *ledger);

#endif
