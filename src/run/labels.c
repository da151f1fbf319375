#include "run/labels.h"

#include "base/memory.h"
#include "base/notify.h"
#include "run/data_settings.h"

/* A mistake in the keys that name columns is reported by ae_list_columns, and only if the text is needed. */
static bool mark_named_columns(const ae_data *data, const ae_config *config, bool *marks, ae_error *error) {
    if (ae_config_is_default(config, AE_KEY_ID) && ae_config_is_default(config, AE_KEY_LABEL) &&
        ae_config_is_default(config, AE_KEY_TIME))
        return true;
    ae_schema named = {0};
    ae_error failure;
    const bool ok = ae_schema_from_config(&named, data, config, &failure);
    for (size_t i = 0; ok && i < named.count; i++)
        marks[i] = ae_role_is_carried(named.columns[i].role);
    ae_schema_clear(&named);
    if (ok || failure.status == AE_BAD_INPUT)
        return true;
    *error = failure;
    return false;
}

bool ae_view_from_config(ae_view *view, const ae_data *data, const ae_schema *schema, const ae_config *config,
                         bool all_text, ae_error *error) {
    if (data->kind != AE_DATA_TABLE)
        return ae_view_open(view, data, schema, NULL, error);
    bool *marks = ae_alloc(data->columns, sizeof *marks, error);
    for (size_t i = 0; marks && i < data->columns; i++)
        marks[i] = all_text;
    const bool ok = marks && (all_text || mark_named_columns(data, config, marks, error)) &&
                    ae_view_open(view, data, schema, marks, error);
    free(marks);
    return ok;
}

bool ae_list_columns(const ae_view *view, const ae_config *config, ae_role role, ae_texts *texts,
                     ae_error *error) {
    texts->view = view;
    if (view->data->kind == AE_DATA_PICTURES)
        return role == AE_TIME ||
               ae_texts_add(texts, role == AE_LABEL ? AE_SUBFOLDERS : AE_FILE_NAMES, error);
    const bool named = !ae_config_is_default(config, ae_key_of_role(role));
    ae_schema own = {0};
    const ae_schema *schema = named ? &own : view->schema;
    bool ok = !named || ae_schema_from_config(&own, view->data, config, error);
    for (size_t i = 0; ok && i < schema->count; i++) {
        const size_t source = named ? i : view->sources[i];
        ok = schema->columns[i].role != role || source == SIZE_MAX || ae_texts_add(texts, source, error);
    }
    ae_schema_clear(&own);
    return ok && ae_texts_add_tags(texts, role, error);
}

bool ae_list_labels(const ae_view *view, const ae_config *config, const ae_view *file, ae_texts *texts,
                    ae_error *error) {
    if (file->data) {
        texts->view = file;
        return ae_texts_add(texts, file->data->columns - 1, error);
    }
    const bool ok = ae_list_columns(view, config, AE_LABEL, texts, error);
    texts->count = ae_min(texts->count, 1);
    return ok;
}

bool ae_classes_announce(const ae_host_buffer *numbers, const ae_column *classes, const char *which,
                         const ae_listener *listener, ae_error *error) {
    const size_t rows = numbers->size / sizeof(uint32_t), missing = ae_count_class(numbers, AE_NO_LABEL),
                 unknown = ae_count_class(numbers, (uint32_t)classes->category_count);
    return (!missing ||
            ae_say(listener, error,
                   "note: %zu of the %zu %srows have no label, or one such as NA, and count in no error.",
                   missing, rows, which)) &&
           (!unknown ||
            ae_say(listener, error,
                   "note: %zu of the %zu %srows have a label that is no class, and count as wrong.", unknown,
                   rows, which));
}
