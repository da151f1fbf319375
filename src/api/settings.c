/* The public functions that make and change a config. */
#include "base/locale.h"
#include "config/config.h"

ae_status ae_config_create(ae_config **config, ae_error *error) {
    AE_USE_PLAIN_LOCALE;
    *config = ae_config_new(error);
    return ae_status_of(*config != NULL, error);
}

void ae_config_destroy(ae_config *config) {
    ae_config_free(config);
}

ae_status ae_config_load(ae_config *config, const char *path, ae_error *error) {
    AE_USE_PLAIN_LOCALE;
    return ae_status_of(ae_config_read(config, path, error), error);
}

ae_status ae_config_set(ae_config *config, const char *key, const char *value, ae_error *error) {
    AE_USE_PLAIN_LOCALE;
    return ae_status_of(ae_config_put_named(config, key, value, error), error);
}
