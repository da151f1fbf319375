/* What programs that were compiled against a released aetrain.h rely on. It compiles only while all of that
 * holds. The offsets are those of 64-bit Linux. */
#include <aetrain.h>

#define VALUE(name, value) _Static_assert((name) == (value), #name " has another value")
#define SIZE(type, bytes) _Static_assert(sizeof(type) == (bytes), #type " has another size")
#define HAS_TYPE(pointer, ...) _Generic(pointer, __VA_ARGS__: 1, default: 0)
#define FIELD(type, name, offset, ...)                                                                       \
    _Static_assert(offsetof(type, name) == (offset) && HAS_TYPE(&((type *)0)->name, __VA_ARGS__),            \
                   #type "." #name " has another place or type")
#define FUNCTION(result, name, ...)                                                                          \
    _Static_assert(HAS_TYPE(&(name), __typeof__(result)(*)(__VA_ARGS__)), #name " has another type")

_Static_assert(sizeof AE_VERSION > 1, "AE_VERSION is empty");

VALUE(AE_OK, 0);
VALUE(AE_BAD_INPUT, 1);
VALUE(AE_SYSTEM, 2);
VALUE(AE_DEVICE, 3);
VALUE(AE_DIVERGED, 4);
VALUE(AE_CANCELLED, 5);

VALUE(AE_EVENT_MESSAGE, 0);
VALUE(AE_EVENT_PROGRESS, 1);
VALUE(AE_EVENT_EPOCH, 2);
VALUE(AE_EVENT_PROFILE, 3);

VALUE(AE_UINT8, 0);
VALUE(AE_FLOAT32, 1);
VALUE(AE_FLOAT64, 2);

VALUE(AE_INIT_FORCE, 1);
VALUE(AE_TRAIN_FORCE, 1);
VALUE(AE_TRAIN_RESUME, 2);
VALUE(AE_FIT_PROPOSE, 1);

SIZE(ae_status, 4);
SIZE(ae_event_kind, 4);
SIZE(ae_element, 4);

/* Callers allocate these three, so they cannot grow. A field's type is given as a pointer to it. */
SIZE(ae_error, 8196);
FIELD(ae_error, status, 0, ae_status *);
FIELD(ae_error, message, 4, char (*)[8192]);

SIZE(ae_listener, 16);
FIELD(ae_listener, notify, 0, int (**)(const ae_event *, void *));
FIELD(ae_listener, user, 8, void **);

SIZE(ae_array, 32);
FIELD(ae_array, values, 0, const void **);
FIELD(ae_array, element, 8, ae_element *);
FIELD(ae_array, rows, 16, size_t *);
FIELD(ae_array, columns, 24, size_t *);

/* An event may gain fields at its end. */
FIELD(ae_event, kind, 0, ae_event_kind *);
FIELD(ae_event, text, 8, const char **);
FIELD(ae_event, stage, 16, const char **);
FIELD(ae_event, layer, 24, int *);
FIELD(ae_event, epoch, 28, int *);
FIELD(ae_event, epochs, 32, int *);
FIELD(ae_event, rows_done, 40, size_t *);
FIELD(ae_event, rows, 48, size_t *);
FIELD(ae_event, train_error, 56, double *);
FIELD(ae_event, validation_error, 64, double *);
FIELD(ae_event, test_error, 72, double *);
FIELD(ae_event, learning_rate, 80, double *);
FIELD(ae_event, seconds, 88, double *);

#define OUTCOME const ae_listener *, ae_result **, ae_error *
#define APPLICATION(name)                                                                                    \
    FUNCTION(ae_status, name, const ae_config *, const ae_model *, const ae_data *, const char *, OUTCOME)

APPLICATION(*(ae_application *)0);
APPLICATION(ae_encode);
APPLICATION(ae_decode);
APPLICATION(ae_reconstruct);
APPLICATION(ae_impute);
APPLICATION(ae_score);
APPLICATION(ae_classify);
APPLICATION(ae_likelihood);
APPLICATION(ae_index_build);

FUNCTION(const char *, ae_version, void);
FUNCTION(void, ae_shutdown, void);
FUNCTION(ae_status, ae_config_create, ae_config **, ae_error *);
FUNCTION(void, ae_config_destroy, ae_config *);
FUNCTION(ae_status, ae_config_load, ae_config *, const char *, ae_error *);
FUNCTION(ae_status, ae_config_set, ae_config *, const char *, const char *, ae_error *);
FUNCTION(const char *, ae_result_text, const ae_result *);
FUNCTION(const char *, ae_result_json, const ae_result *);
FUNCTION(double, ae_result_number, const ae_result *, const char *);
FUNCTION(const ae_array *, ae_result_array, const ae_result *);
FUNCTION(void, ae_result_destroy, ae_result *);
FUNCTION(ae_status, ae_init, const ae_config *, const char *, const char *, unsigned, OUTCOME);
FUNCTION(ae_status, ae_train, const ae_config *, const char *, unsigned, OUTCOME);
FUNCTION(ae_status, ae_report, const ae_config *, const char *, OUTCOME);
FUNCTION(ae_status, ae_model_load, const char *, ae_model **, ae_error *);
FUNCTION(ae_status, ae_model_save, const ae_model *, const char *, ae_error *);
FUNCTION(void, ae_model_destroy, ae_model *);
FUNCTION(ae_status, ae_model_describe, const ae_model *, ae_result **, ae_error *);
FUNCTION(ae_status, ae_model_tensor, const ae_model *, const char *, ae_array *, ae_error *);
FUNCTION(ae_status, ae_export, const ae_config *, const ae_model *, const char *, ae_result **, ae_error *);
FUNCTION(ae_status, ae_data_open, const ae_config *, const char *, ae_data **, ae_error *);
FUNCTION(ae_status, ae_data_from_array, const ae_array *, const char *const *, ae_data **, ae_error *);
FUNCTION(ae_status, ae_data_set_words, ae_data *, size_t, const char *const *, size_t, ae_error *);
FUNCTION(void, ae_data_destroy, ae_data *);
FUNCTION(ae_status, ae_fit, const ae_config *, const ae_data *, const ae_data *, unsigned,
         const ae_listener *, ae_model **, ae_result **, ae_error *);
FUNCTION(ae_status, ae_evaluate, const ae_config *, const ae_model *, const ae_data *, OUTCOME);
FUNCTION(ae_status, ae_sample, const ae_config *, const ae_model *, const char *, OUTCOME);
FUNCTION(ae_status, ae_index_load, const char *, ae_index **, ae_error *);
FUNCTION(void, ae_index_destroy, ae_index *);
FUNCTION(ae_status, ae_search, const ae_config *, const ae_index *, const ae_data *, const char *, OUTCOME);
FUNCTION(ae_status, ae_ranks_join, int *, int *, ae_error *);
FUNCTION(void, ae_ranks_leave, int);
FUNCTION(ae_status, ae_devices, ae_result **, ae_error *);
FUNCTION(ae_status, ae_check, const ae_config *, OUTCOME);
FUNCTION(ae_status, ae_bench, const ae_config *, const char *, OUTCOME);
