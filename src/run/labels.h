/* Finding the labels and identifiers of a data set's rows. */
#ifndef AE_RUN_LABELS_H
#define AE_RUN_LABELS_H

#include "config/config.h"
#include "data/classes.h"

/* Adds the columns with a role: those that the config names, or else those of the view's schema. */
bool ae_list_columns(const ae_view *view, const ae_config *config, ae_role role, ae_texts *texts,
                     ae_error *error);

/* Opens the labels of `file`, or those of the view if that is NULL. The texts have one column, or none. */
bool ae_open_labels(const ae_view *view, const ae_config *config, const ae_data *file, ae_texts *texts,
                    ae_error *error);

/* Tells the listener of rows that have no class. `which` is a word for the set, with a space after it, or "".
 */
bool ae_classes_announce(const ae_host_buffer *numbers, const ae_column *classes, const char *which,
                         const ae_listener *listener, ae_error *error);

#endif
