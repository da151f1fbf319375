/* Reads and writes the safetensors format: named tensors, and metadata whose values are strings. */
#ifndef AE_FORMATS_SAFETENSORS_H
#define AE_FORMATS_SAFETENSORS_H

#include <jansson.h>

#include "formats/array_file.h"

bool ae_safetensors_write(const char *path, const ae_bundle *tensors, json_t *metadata, ae_error *error);

/* The caller clears `tensors` and releases `metadata`, also on failure. `metadata` may come back NULL. */
bool ae_safetensors_read(const char *path, ae_bundle *tensors, json_t **metadata, ae_error *error);

/* These take one tensor of a file for rows of data. */
bool ae_is_safetensors(const unsigned char start[AE_START_BYTES]);
ae_header_reader ae_safetensors_read_header;

/* Gives the metadata's crc32: the checksum of a text, and of the tensors' names and values in order. */
json_t *ae_safetensors_checksum(const char *text, const ae_bundle *tensors);

/* Checks the metadata's format_version. The message continues a sentence that starts with the file's name. */
bool ae_check_format_version(const char *version, int newest, ae_error *error);

#endif
