/* Finds the cells that a table's owner meant as gaps, and those that only look like gaps. */
#ifndef AE_DATA_MARKER_GUESS_H
#define AE_DATA_MARKER_GUESS_H

#include "data/content.h"

/* Adds to `proposed` what the schema's own markers leave undecided in its input columns, and tells the
 * listener why. */
bool ae_guess_markers(const ae_contents *contents, const ae_schema *schema, ae_markers *proposed,
                      const ae_listener *listener, ae_error *error);

#endif
