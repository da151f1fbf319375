/* Writes rows of features to the kind of file that a name's extension asks for, or to an array in memory. */
#ifndef AE_INFER_OUTPUT_H
#define AE_INFER_OUTPUT_H

#include "base/file.h"
#include "data/texts.h"
#include "formats/csv_line.h"
#include "formats/sparse_writer.h"
#include "store/model.h"

typedef enum {
    AE_TO_NPY,
    AE_TO_CSV,
    AE_TO_TSV,
    AE_TO_PNG,
    AE_TO_MTX,
    AE_TO_NPZ,
    AE_TO_MEMORY
} ae_output_format;

/* A path that is NULL stands for memory, here and below. */
bool ae_output_format_of(const char *path, ae_output_format *format, ae_error *error);

/* Gives the separator for an output that can only be a table, and refuses any other name. */
bool ae_table_separator_of(const char *path, char *separator, ae_error *error);

/* Runs a writer that may change its `state`. If the output is memory, the writer gets no stream. */
typedef bool ae_output_writer(FILE *stream, void *state, ae_error *error);
bool ae_write_output(const char *path, ae_output_writer *writer, void *state, ae_error *error);

typedef struct {
    ae_output_format format;
    const ae_model *model; /* which has the schema and the scaling of the features */
    size_t rows;
    ae_type type; /* in NPY, NPZ and memory: AE_F32 or AE_F64, or AE_U8 for bits packed eight to a byte */
    int digits;   /* in CSV and Matrix Market */
    ae_texts *identifiers, *times; /* which CSV carries along, before and after the features */
    size_t rows_a_draw;      /* if not 0, CSV ends with a column `draw`, which counts up after so many rows */
    ae_tensor array;         /* in memory, for the caller to take or free */
    ae_sparse_writer sparse; /* of a sparse format, which may be given rows in place of ae_output_row */
    /* Private. */
    ae_csv_line line;
    size_t written, across;
    double white;
    unsigned char *scratch;
} ae_output;

/* Enough for a table's values, and few enough to hide the rounding in their scaling. */
enum { AE_TABLE_DIGITS = 12 };

static inline bool ae_output_is_text(const ae_output *output) {
    return output->format == AE_TO_CSV || output->format == AE_TO_TSV;
}

static inline bool ae_output_is_sparse(const ae_output *output) {
    return output->format == AE_TO_MTX || output->format == AE_TO_NPZ;
}

/* Set the public fields first. Call ae_output_end even if this fails, with `ok` false. */
bool ae_output_start(ae_output *output, FILE *stream, ae_error *error);
void ae_output_row(ae_output *output, const double *features);
bool ae_output_end(ae_output *output, bool ok, ae_error *error);

/* Converts a row from the network's units to the file's. */
static inline void ae_unscale(const ae_model *model, const float *outputs, double *features) {
    ae_unscale_row(ae_model_scaling(model), outputs, model->schema.features, features);
}

/* Writes one column's cell of a row of features. */
void ae_csv_feature(ae_csv_line *line, const ae_column *column, const double *features, int digits);

/* Gives the column's name, or one made from its position. */
const char *ae_column_title(const ae_schema *schema, size_t column, ae_phrase *room);

#endif
