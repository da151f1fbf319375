/* Reports failures. An internal function returns false (or NULL) once it has filled in the ae_error. */
#ifndef AE_BASE_ERROR_H
#define AE_BASE_ERROR_H

#include <stdbool.h>

#include "aetrain.h"

#define AE_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

void ae_error_set(ae_error *error, ae_status status, const char *format, ...) AE_PRINTF(3);

/* Puts text, usually a place such as "file:line: ", before the message that is already there. */
void ae_error_prefix(ae_error *error, const char *format, ...) AE_PRINTF(2);

/* The same as expressions that are false, for `return ae_fail(...)` and `condition || ae_fail(...)`. */
#define ae_fail(...) (ae_error_set(__VA_ARGS__), ae_false())
#define ae_fail_within(...) (ae_error_prefix(__VA_ARGS__), ae_false())

static inline bool ae_false(void) {
    return false;
}

/* Unknown flags are refused, so that one can be added later without changing what an older program does. */
static inline bool ae_check_flags(unsigned flags, unsigned known, ae_error *error) {
    return !(flags & ~known) || ae_fail(error, AE_BAD_INPUT, "the flags %#x are unknown", flags & ~known);
}

/* Gives the status that a public function returns. */
static inline ae_status ae_status_of(bool ok, const ae_error *error) {
    return ok ? AE_OK : error->status;
}

#endif
