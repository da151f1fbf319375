/* Converts a schema's columns to and from the JSON that a model file holds. */
#ifndef AE_STORE_COLUMNS_H
#define AE_STORE_COLUMNS_H

#include <jansson.h>

#include "spec/schema.h"

/* Adds "columns" to an object, unless nothing is known of them, and "classes", "window", "markers" and
 * "reading" if the schema has any. */
bool ae_columns_to_json(const ae_schema *schema, json_t *object);

/* Whether a reader of the model format's version 1 would misread a table, for lack of what the schema says.
 */
bool ae_columns_need_version_2(const ae_schema *schema);

/* Fills in all but the image's shape. False if they are damaged or do not make an input of `width`. */
bool ae_columns_from_json(const json_t *object, size_t width, ae_schema *schema, ae_error *error);

#endif
