/* The formats that aetrain knows and does not read. A refusal names the format, and says how to convert the
 * file. Messages continue a sentence that starts with the file's name. */
#ifndef AE_FORMATS_UNSUPPORTED_H
#define AE_FORMATS_UNSUPPORTED_H

#include "formats/compression.h"

typedef enum {
    AE_FORMAT_PARQUET,
    AE_FORMAT_FEATHER,
    AE_FORMAT_ARROW_STREAM,
    AE_FORMAT_ORC,
    AE_FORMAT_XLSX,
    AE_FORMAT_XLS,
    AE_FORMAT_ODS,
    AE_FORMAT_HDF5,
    AE_FORMAT_NETCDF,
    AE_FORMAT_MAT5,
    AE_FORMAT_MAT73,
    AE_FORMAT_JSON,
    AE_FORMAT_JSON_LINES,
    AE_FORMAT_PICKLE,
    AE_FORMAT_SQLITE,
    AE_FORMAT_STATA,
    AE_FORMAT_R,
    AE_FORMAT_TAR,
    AE_FORMAT_7Z,
    AE_FORMAT_RAR,
    AE_FORMAT_LZ4
} ae_unsupported_format;

/* Always returns false. */
bool ae_refuse_format(ae_unsupported_format format, const ae_origin *origin, ae_error *error);

/* Fails if a file's first bytes, once decompressed, are those of such a binary format. */
bool ae_check_signature(const unsigned char start[AE_START_BYTES], const ae_origin *origin, ae_error *error);

#endif
