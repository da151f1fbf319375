#include "run/inputs.h"

#include "base/memory.h"
#include "base/worker.h"
#include "data/label_file.h"
#include "data/outliers.h"
#include "data/split.h"
#include "run/batches.h"
#include "run/data_settings.h"
#include "run/labels.h"
#include "run/series_notes.h"

_Static_assert(AE_NO_LABEL == AE_NO_CLASS, "the device takes the numbers of classes as they are");

static bool open_files(ae_inputs *inputs, const ae_config *config, const ae_schema *schema, ae_set set,
                       ae_error *error) {
    const ae_key rows = (const ae_key[]){AE_KEY_TRAIN, AE_KEY_VALIDATION, AE_KEY_TEST}[set],
                 labels =
                     (const ae_key[]){AE_KEY_TRAIN_LABELS, AE_KEY_VALIDATION_LABELS, AE_KEY_TEST_LABELS}[set];
    if (!inputs->files[set] && *ae_config_text(config, rows) == '/' &&
        !(inputs->files[set] = ae_data_for_schema(config, schema, ae_config_text(config, rows), error)))
        return ae_config_blame_key(config, rows, error);
    if (inputs->labels[set] || ae_config_is_default(config, labels))
        return true;
    if (inputs->files[set])
        inputs->labels[set] = ae_labels_read(ae_config_text(config, labels), inputs->files[set], error);
    else
        ae_error_set(error, AE_BAD_INPUT, "data.%s needs a file in data.%s", AE_KEYS[labels].name,
                     AE_KEYS[rows].name);
    return inputs->labels[set] || ae_config_blame_key(config, labels, error);
}

typedef struct {
    ae_inputs *inputs;
    const ae_config *config;
    const ae_schema *schema; /* or NULL, if there is none yet */
    ae_set set;
    bool ok;
    ae_error error;
} set_opening;

static void open_set(void *user) {
    set_opening *job = user;
    job->ok = open_files(job->inputs, job->config, job->schema, job->set, &job->error) &&
              ae_apply_patch_settings(&job->inputs->files[job->set], job->config, &job->error);
}

/* Each set has its own files, which are unpacked side by side. The first set's failure is the one told. */
static bool open_sets(ae_inputs *inputs, const ae_config *config, const ae_schema *schema, ae_error *error) {
    set_opening jobs[AE_SET_COUNT];
    for (ae_set set = 0; set < AE_SET_COUNT; set++)
        jobs[set] = (set_opening){.inputs = inputs, .config = config, .schema = schema, .set = set};
    ae_run_together(open_set, jobs, sizeof *jobs, AE_SET_COUNT);
    for (ae_set set = 0; set < AE_SET_COUNT; set++)
        if (!jobs[set].ok) {
            *error = jobs[set].error;
            return false;
        }
    return true;
}

static bool open_views(ae_inputs *inputs, const ae_config *config, ae_set set, const ae_schema *schema,
                       ae_error *error) {
    return ae_view_from_config(&inputs->views[set], inputs->files[set], schema, config, false, error) &&
           (!inputs->labels[set] ||
            ae_view_open_labels(&inputs->label_views[set], inputs->labels[set], error));
}

static bool check_not_learnt(const ae_view *view, const ae_texts *labels, ae_error *error) {
    const ae_schema *schema = view->schema;
    for (size_t i = 0; labels->view == view && view->data->kind != AE_DATA_PICTURES && i < schema->count; i++)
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
    const bool ok = ae_list_labels(&inputs->views[set], config, &inputs->label_views[set], &texts, error) &&
                    (!texts.count || (check_not_learnt(&inputs->views[set], &texts, error) &&
                                      ae_labelling_read(labelling, &texts, error)));
    ae_texts_clear(&texts);
    return ok &&
           (labelling->keys.count ||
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

/* Numbers the classes of every set. A schema with no classes gets those of the training rows. Held-out rows
 * of the training file share its labelling. */
static bool read_classes(ae_inputs *inputs, const ae_config *config, ae_schema *schema, ae_error *error) {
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

/* Only rows of the training file have batches. */
static bool read_batches(ae_inputs *inputs, const ae_config *config, ae_error *error) {
    ae_labelling labelling = {0};
    ae_column names = {0};
    bool ok = ae_batches_read(&labelling, inputs->files[AE_TRAINING], config, error) &&
              ae_labelling_fit(&labelling, inputs->scaled[AE_TRAINING].subset, &names, error);
    for (ae_set set = 0; ok && set < AE_SET_COUNT; set++)
        ok =
            inputs->scaled[set].subset.view != &inputs->views[AE_TRAINING] ||
            ae_labelling_number(&labelling, inputs->scaled[set].subset, &names, &inputs->classes[set], error);
    inputs->batches = names.category_count;
    ae_column_clear(&names);
    ae_labelling_clear(&labelling);
    return ok;
}

/* Chooses each set's rows, and measures them. `fits` says that the training rows decide the categories.
 * Masked networks learn from the whole file, so then all of that does. */
static bool select_rows(ae_inputs *inputs, const ae_config *config, ae_schema *schema, bool fits,
                        ae_error *error) {
    const double share = ae_config_number(config, AE_KEY_VALIDATION);
    ae_view *training = &inputs->views[AE_TRAINING];
    ae_subset subsets[AE_SET_COUNT] = {[AE_TRAINING] = ae_subset_all(training)};
    const ae_split split = {(ae_split_method)ae_config_whole(config, AE_KEY_SPLIT), share,
                            ae_config_whole(config, AE_KEY_SEED)};
    if (share > 0 && !ae_view_split(training, split, &inputs->split, &subsets[AE_TRAINING],
                                    &subsets[AE_VALIDATION], error))
        return ae_config_blame_key(config, AE_KEY_VALIDATION, error);
    const bool masked = ae_config_whole(config, AE_KEY_MASKED) && !ae_config_whole(config, AE_KEY_CLASSIFIER);
    bool ok = (!fits || ae_view_fit_categories(training, schema,
                                               masked ? ae_subset_all(training) : subsets[AE_TRAINING],
                                               ae_config_whole(config, AE_KEY_MAX_CATEGORIES), error)) &&
              (ae_config_whole(config, AE_KEY_SCALE) != AE_SCALE_ROBUST ||
               (training->tails = inputs->tails = ae_tails_fit(subsets[AE_TRAINING], error)));
    for (ae_set set = 0; ok && set < AE_SET_COUNT; set++) {
        ae_view *view = &inputs->views[set];
        if (set != AE_TRAINING && inputs->files[set]) {
            ok = view->data ? ae_view_match_categories(view, error)
                            : open_views(inputs, config, set, schema, error);
            view->tails = set == AE_VALIDATION ? inputs->tails : NULL;
            subsets[set] = (ae_subset){view, NULL, inputs->files[set]->rows};
        }
        ok = ok && ae_scaled_data_open(&inputs->scaled[set], subsets[set], error);
    }
    const bool classifies = ae_config_whole(config, AE_KEY_CLASSIFIER) || schema->classes.category_count;
    return ok && (classifies ? read_classes(inputs, config, schema, error)
                             : !ae_wants_batches(config) || read_batches(inputs, config, error));
}

bool ae_inputs_read(ae_inputs *inputs, const ae_config *config, ae_schema *schema, ae_error *error) {
    const bool fits = !schema->count;
    const bool named =
        inputs->files[AE_TRAINING] || *ae_config_text(config, AE_KEY_TRAIN) ||
        ae_fail(error, AE_BAD_INPUT, "data.train is not set: name the training rows in [data]");
    return named && open_sets(inputs, config, fits ? NULL : schema, error) &&
           (fits ? ae_schema_fit : ae_markers_from_config)(schema, inputs->files[AE_TRAINING], config,
                                                           error) &&
           open_views(inputs, config, AE_TRAINING, schema, error) &&
           select_rows(inputs, config, schema, fits, error);
}

bool ae_inputs_select_again(ae_inputs *inputs, const ae_config *config, ae_schema *schema, ae_error *error) {
    if ((inputs->split.bytes || !(ae_config_number(config, AE_KEY_VALIDATION) > 0)) &&
        (inputs->tails || ae_config_whole(config, AE_KEY_SCALE) != AE_SCALE_ROBUST))
        return true;
    free(inputs->tails);
    inputs->views[AE_TRAINING].tails = inputs->tails = NULL;
    ae_host_buffer_release(&inputs->split);
    for (ae_set set = 0; set < AE_SET_COUNT; set++) {
        ae_scaled_data_close(&inputs->scaled[set]);
        ae_host_buffer_release(&inputs->classes[set]);
    }
    ae_column_clear(&schema->classes);
    return select_rows(inputs, config, schema, true, error);
}

bool ae_inputs_upload(ae_inputs *inputs, ae_compute *compute, const ae_model *model,
                      const ae_listener *listener, ae_error *error) {
    static const char *const WORDS[AE_SET_COUNT] = {"training ", "validation ", "test "};
    bool ok = true;
    for (ae_set set = 0; ok && set < AE_SET_COUNT; set++) {
        ok = (!inputs->files[set] || (ae_data_announce(inputs->files[set], listener, error) &&
                                      ae_series_announce(&inputs->views[set], listener, error))) &&
             (!inputs->files[set] || set == AE_TEST ||
              ae_training_view_announce(&inputs->views[set], listener, error)) &&
             (set == AE_TEST || ae_check_training_range(&inputs->scaled[set], model, WORDS[set], error)) &&
             ae_check_rows(&inputs->scaled[set], model, WORDS[set], listener, error) &&
             (inputs->batches || ae_classes_announce(&inputs->classes[set], &model->schema.classes,
                                                     WORDS[set], listener, error)) &&
             ae_upload_rows(&inputs->scaled[set], model, compute, &inputs->rows[set], error);
        inputs->rows[set].source.classes = inputs->classes[set].bytes;
    }
    return ok;
}

void ae_inputs_clear(ae_inputs *inputs) {
    for (ae_set set = 0; set < AE_SET_COUNT; set++) {
        ae_rows_destroy(&inputs->rows[set]);
        ae_scaled_data_close(&inputs->scaled[set]);
        ae_view_close(&inputs->views[set]);
        ae_view_close(&inputs->label_views[set]);
        ae_data_free(inputs->files[set]);
        ae_data_free(inputs->labels[set]);
        ae_host_buffer_release(&inputs->classes[set]);
    }
    ae_host_buffer_release(&inputs->split);
    free(inputs->tails);
    *inputs = (ae_inputs){0};
}
