/* Writes the first line of a CSV file, where names that come from the input meet the output's own. */
#ifndef AE_FORMATS_CSV_HEADER_H
#define AE_FORMATS_CSV_HEADER_H

#include "base/error.h"
#include "formats/csv_line.h"

typedef enum { AE_OWN_NAME, AE_CARRIED_NAME } ae_name_origin;

/* Starts zeroed. */
typedef struct {
    struct ae_csv_title *titles;
    size_t count;
    bool incomplete; /* memory ran out, which writing reports */
} ae_csv_header;

void ae_csv_header_add(ae_csv_header *header, ae_name_origin origin, const char *prefix, const char *name);

/* A carried name that another column has too gets "input_" before it. Writes nothing if the line has no
 * stream. Empties the header, even on failure. */
bool ae_csv_header_write(ae_csv_header *header, ae_csv_line *line, ae_error *error);

#endif
