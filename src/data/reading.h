/* A model remembers how its training table was read, and that settles what a later table leaves in doubt.
 * What a table shows for itself, and what a key says, both come first. */
#ifndef AE_DATA_READING_H
#define AE_DATA_READING_H

#include "data/dataset.h"

/* Stores how a data set was read. Only a table leaves anything to store. */
bool ae_reading_remember(ae_reading *reading, const ae_data *data, ae_error *error);

/* Opens a data set as ae_data_read does, for a schema that may remember more than the options say. */
ae_data *ae_data_read_for(const ae_schema *schema, const char *path, ae_read_options options,
                          ae_error *error);

/* Adds to a message about bad input the encoding in which the file was read, unless that is NULL. Returns
 * false. */
bool ae_blame_encoding(const char *encoding, ae_error *error);

/* The columns of an SVMlight file are named after their indices, which is how a model remembers where those
 * start. Other data gets no names from this. */
bool ae_name_by_indices(ae_schema *schema, const ae_data *data, ae_error *error);

/* Gives the index of such a schema's first column, and SIZE_MAX for any other schema. */
size_t ae_first_index(const ae_schema *schema);

/* Whether a table was read without a header, and its first row has the schema's names. */
bool ae_table_hides_header(const ae_data *data, const ae_schema *schema);

/* Fails if a table has a cell such as 1,234, and nothing that tells what its mark means. */
bool ae_table_check_decimal(const ae_table *table, ae_error *error);

/* Gives the decimal mark with which to read a table for a schema, or fails in the same way. `sources` is as
 * ae_schema_match gives it. */
bool ae_table_choose_decimal(const ae_table *table, const ae_schema *schema, const size_t *sources,
                             ae_decimal *decimal, ae_error *error);

#endif
