#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>

static void *granted(void *memory, size_t bytes, ae_error *error) {
    if (!memory)
        ae_error_set(error, AE_SYSTEM, "out of memory: could not get %zu bytes", bytes);
    return memory;
}

void *ae_alloc(size_t count, size_t size, ae_error *error) {
    const size_t bytes = ae_max(ae_times(count, size), 1);
    return granted(bytes < PTRDIFF_MAX ? calloc(bytes, 1) : NULL, bytes, error);
}

void *ae_resize(void *array, size_t count, size_t size, ae_error *error) {
    const size_t bytes = ae_max(ae_times(count, size), 1);
    return granted(bytes < PTRDIFF_MAX ? realloc(array, bytes) : NULL, bytes, error);
}

char *ae_format(ae_error *error, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length >= 0)
        return text;
    ae_out_of_memory(error);
    return NULL;
}

bool ae_out_of_memory(ae_error *error) {
    return ae_fail(error, AE_SYSTEM, "out of memory");
}
