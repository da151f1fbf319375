/* Finds the labels and identifiers of a data set's rows. */
#ifndef AE_RUN_LABELS_H
#define AE_RUN_LABELS_H

#include "config/config.h"
#include "data/classes.h"

/* Opens a view that keeps the text that the next two functions may ask for, or that of every column if
 * `all_text` is set. The view starts zeroed. Close it even if this fails. */
bool ae_view_from_config(ae_view *view, const ae_data *data, const ae_schema *schema, const ae_config *config,
                         bool all_text, ae_error *error);

/* Points zeroed texts at the identifiers or the labels: those that the config names, or else those of the
 * view's schema. */
bool ae_list_columns(const ae_view *view, const ae_config *config, ae_role role, ae_texts *texts,
                     ae_error *error);

/* Points zeroed texts at the labels in `file`, or at the view's own if `file` is zeroed. They get one column,
 * or none. */
bool ae_list_labels(const ae_view *view, const ae_config *config, const ae_view *file, ae_texts *texts,
                    ae_error *error);

/* Tells the listener of rows that have no class. `which` is a word for the set, with a space after it, or "".
 */
bool ae_classes_announce(const ae_host_buffer *numbers, const ae_column *classes, const char *which,
                         const ae_listener *listener, ae_error *error);

#endif
