/* Applies the [data] keys to one data set: how its file is read, and which roles its columns have. */
#ifndef AE_RUN_DATA_SETTINGS_H
#define AE_RUN_DATA_SETTINGS_H

#include "config/config.h"
#include "data/dataset.h"

/* Opens a file or a folder, and cuts it into patches if the config asks for them. `config` may be NULL. */
ae_data *ae_data_from_config(const ae_config *config, const char *path, ae_error *error);

/* Replaces whole pictures with patches if data.patch is set. On failure it frees them, and leaves NULL. */
bool ae_apply_patch_settings(ae_data **data, const ae_config *config, ae_error *error);

/* Tells the listener what was skipped or guessed in opening a file. */
bool ae_data_announce(const ae_data *data, const ae_listener *listener, ae_error *error);

/* Starts a schema with the roles that the config gives. Clear it even if this fails. */
bool ae_schema_from_config(ae_schema *schema, const ae_data *data, const ae_config *config, ae_error *error);

#endif
