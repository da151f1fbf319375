#include "run/labels.h"

#include "base/memory.h"
#include "base/notify.h"

_Static_assert(AE_NO_LABEL == AE_NO_CLASS, "the device takes the numbers of classes as they are");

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

static bool check_not_learnt(const ae_view *view, const ae_texts *labels, ae_error *error) {
    const ae_schema *schema = view->schema;
    for (size_t i = 0;
         labels->data == view->data && view->data->kind != AE_DATA_PICTURES && i < schema->count; i++)
        if (view->sources[i] == labels->columns[0] && ae_column_is_input(&schema->columns[i]))
            return ae_fail(
                error, AE_BAD_INPUT,
                "the model in network.start takes the labels' %s as an input; train it again with that "
                "column in data.label",
                ae_describe_column(schema->columns[i].name, i).text);
    return true;
}

static bool read_labelling(const ae_inputs *inputs, const ae_config *config, ae_set set,
                           ae_labelling *labelling, ae_error *error) {
    ae_texts texts = {0};
    const bool ok = ae_open_labels(&inputs->views[set], config, inputs->labels[set], &texts, error) &&
                    (!texts.count || (check_not_learnt(&inputs->views[set], &texts, error) &&
                                      ae_labelling_read(labelling, &texts, error)));
    ae_texts_close(&texts);
    return ok &&
           (labelling->words.category_count ||
            ae_fail(error, AE_BAD_INPUT,
                    "a classifier needs labels for %s: name their column in data.label or their file in "
                    "data.%s_labels, or sort pictures into subfolders",
                    inputs->files[set]->path, ae_set_name(set)));
}

static bool check_training_classes(const ae_inputs *inputs, const ae_column *classes, ae_error *error) {
    const ae_subset rows = inputs->scaled[AE_TRAINING].subset;
    const uint32_t *numbers = inputs->classes[AE_TRAINING].bytes;
    if (classes->category_count < 2)
        return ae_fail(error, AE_BAD_INPUT, "the training rows of %s have fewer than two classes",
                       rows.view->data->path);
    for (size_t i = 0; i < rows.count; i++)
        if (numbers[i] == classes->category_count)
            return ae_fail(error, AE_BAD_INPUT,
                           "%s: the label of row %zu (from 0) is no class of the classifier in "
                           "network.start, which keeps its classes; for others, start from an autoencoder",
                           rows.view->data->path, ae_subset_number(rows, i));
    return true;
}

/* Held-out rows of the training file share its labelling. */
bool ae_inputs_read_classes(ae_inputs *inputs, const ae_config *config, ae_schema *schema, ae_error *error) {
    ae_labelling labellings[AE_SET_COUNT] = {0};
    ae_column *classes = &schema->classes;
    bool ok = true;
    for (ae_set set = 0; ok && set < AE_SET_COUNT; set++) {
        const ae_subset rows = inputs->scaled[set].subset;
        const ae_labelling *own = &labellings[inputs->files[set] ? set : AE_TRAINING];
        ok = (!inputs->files[set] || read_labelling(inputs, config, set, &labellings[set], error)) &&
             (set != AE_TRAINING || classes->category_count || ae_labelling_fit(own, rows, classes, error)) &&
             (!rows.count || ae_labelling_number(own, rows, classes, &inputs->classes[set], error));
    }
    for (ae_set set = 0; set < AE_SET_COUNT; set++)
        ae_labelling_clear(&labellings[set]);
    return ok && check_training_classes(inputs, classes, error);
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
