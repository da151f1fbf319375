/* Describes codes as a table, so that they can be written and read like any other rows. */
#ifndef AE_INFER_CODES_H
#define AE_INFER_CODES_H

#include "data/dataset.h"
#include "store/model.h"

/* Starts zeroed. */
typedef struct {
    ae_model model; /* a schema of the columns code_0 and so on, and a scaling that changes nothing */
    ae_data unpacked;
} ae_code_format;

/* `data` may be NULL. If not, the schema suits that file and has its other columns as identifiers, and a file
 * of packed bits is replaced by one of unpacked ones. Clear the format even if this fails. */
bool ae_code_format_create(ae_code_format *format, const ae_architecture *shape, const ae_data **data,
                           ae_error *error);
void ae_code_format_clear(ae_code_format *format);

#endif
