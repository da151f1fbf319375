/* Turns the cells of a schema's input columns into values: a number, NaN for a gap, or for a category the
 * index of its text among the column's words. Tables and arrays share it, so both mean the same by a cell. */
#ifndef AE_DATA_CELL_READER_H
#define AE_DATA_CELL_READER_H

#include "data/markers.h"

typedef struct {
    const ae_schema *schema;
    ae_decimal decimal;
    bool all_quoted; /* as an array's words are, so that NA among categories is a value */
    ae_markers markers;
    ae_marker_index index;
    json_t *words;              /* for each of the schema's columns: a list of its spellings, or null */
    ae_string_table *spellings; /* the same, to find their indexes by */
    char problem[256];          /* with the last cell, as the rest of a sentence; or "" if memory ran out */
} ae_cell_reader;

/* The markers are the schema's, and then the data's own. Close the reader even if this fails. */
bool ae_cell_reader_open(ae_cell_reader *reader, const ae_schema *schema, const ae_data *data,
                         ae_decimal decimal, ae_error *error);
void ae_cell_reader_close(ae_cell_reader *reader);

/* Adds all that decides the values to the checksum of a recipe. */
uint32_t ae_cell_reader_stamp(const ae_cell_reader *reader, uint32_t checksum);

/* These set `problem` or the error if they fail. */
bool ae_read_text_cell(ae_cell_reader *reader, size_t column, const char *text, double *value,
                       ae_error *error);
bool ae_read_number_cell(ae_cell_reader *reader, size_t column, double number, double *value,
                         ae_error *error);

#endif
