/* Converts a large input only once. The result is a mapped file in the cache, which later runs find. */
#ifndef AE_DATA_CONVERSION_H
#define AE_DATA_CONVERSION_H

#include <jansson.h>
#include <stdint.h>

#include "base/host_buffer.h"

/* Zeroed means "none". */
typedef struct {
    ae_host_buffer content;
    json_t *notes; /* an object */
} ae_converted;

typedef struct {
    const char *path, *kind; /* a path keeps one result of each kind */
    uint32_t recipe;         /* a checksum of all else that decides the result */
    size_t size;
    bool large; /* if not, the result is just held in memory */
    /* Fills in the zeroed bytes and the empty notes. */
    bool (*convert)(const ae_converted *result, const void *user, ae_error *error);
    const void *user;
} ae_conversion;

/* Release the result even if this fails. */
bool ae_convert_once(const ae_conversion *job, ae_converted *result, ae_error *error);
void ae_converted_release(ae_converted *result);

/* Gives the result only if the cache has it, and it is intact. */
bool ae_find_converted(const ae_conversion *job, ae_converted *result);

/* Adds a file's size, identity and times to a checksum. */
uint32_t ae_stamp_file(uint32_t checksum, const char *path);

#endif
