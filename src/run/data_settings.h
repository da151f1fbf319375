/* Applies the [data] keys to one data set: how its file is read, and which roles its columns have. */
#ifndef AE_RUN_DATA_SETTINGS_H
#define AE_RUN_DATA_SETTINGS_H

#include "config/config.h"
#include "data/view.h"

/* Opens a file or a folder, and cuts it into patches if the config asks for them. What the config leaves open
 * is read as the schema remembers. Either may be NULL. */
ae_data *ae_data_for_schema(const ae_config *config, const ae_schema *schema, const char *path,
                            ae_error *error);

static inline ae_data *ae_data_from_config(const ae_config *config, const char *path, ae_error *error) {
    return ae_data_for_schema(config, NULL, path, error);
}

/* Replaces whole pictures with patches if data.patch is set. On failure it frees them, and leaves NULL. */
bool ae_apply_patch_settings(ae_data **data, const ae_config *config, ae_error *error);

/* Tells the listener what was skipped or guessed in opening a file. */
bool ae_data_announce(const ae_data *data, const ae_listener *listener, ae_error *error);

/* Tells it of the outliers in rows that are trained on, and of numbers that are learnt as text. */
bool ae_training_view_announce(const ae_view *view, const ae_listener *listener, ae_error *error);

/* The key that lists the columns with a role. */
ae_key ae_key_of_role(ae_role role);

/* Adds the markers of data.missing to a schema. */
bool ae_markers_from_config(ae_schema *schema, const ae_data *data, const ae_config *config, ae_error *error);

/* Starts a schema with the roles that the config gives. Clear it even if this fails. */
bool ae_schema_from_config(ae_schema *schema, const ae_data *data, const ae_config *config, ae_error *error);

/* Makes the whole schema of a training file, but for its categories and ranges. Clear it even if this fails.
 */
bool ae_schema_fit(ae_schema *schema, const ae_data *data, const ae_config *config, ae_error *error);

#endif
