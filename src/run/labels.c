#include "run/labels.h"

#include "base/memory.h"
#include "base/notify.h"
#include "run/data_settings.h"

bool ae_list_columns(const ae_view *view, const ae_config *config, ae_role role, ae_texts *texts,
                     ae_error *error) {
    if (view->data->kind == AE_DATA_PICTURES)
        return ae_texts_add(texts, role == AE_LABEL ? AE_SUBFOLDERS : AE_FILE_NAMES, error);
    const bool named = !ae_config_is_default(config, role == AE_LABEL ? AE_KEY_LABEL : AE_KEY_ID);
    ae_schema own = {0};
    const ae_schema *schema = named ? &own : view->schema;
    bool ok = !named || ae_schema_from_config(&own, view->data, config, error);
    for (size_t i = 0; ok && i < schema->count; i++) {
        const size_t source = named ? i : view->sources[i];
        ok = schema->columns[i].role != role || source == SIZE_MAX || ae_texts_add(texts, source, error);
    }
    ae_schema_clear(&own);
    return ok;
}

bool ae_open_labels(const ae_view *view, const ae_config *config, const ae_data *file, ae_texts *texts,
                    ae_error *error) {
    if (!(file ? ae_texts_add(texts, file->columns - 1, error)
               : ae_list_columns(view, config, AE_LABEL, texts, error)))
        return false;
    texts->count = ae_min(texts->count, 1);
    return ae_texts_open(texts, file ? file : view->data, error);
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
