#include "infer/preconditions.h"

#include "run/run_folder.h"

bool ae_check_unrefined(const ae_config *config, const char *subject, ae_error *error) {
    return !ae_config_whole(config, AE_KEY_REFINE) ||
           ae_fail(error, AE_BAD_INPUT, "%s of unrefined codes; leave out apply.refine", subject);
}

bool ae_check_decoder(const ae_model *model, ae_error *error) {
    return !ae_classifies(&model->shape) ||
           ae_fail(error, AE_BAD_INPUT,
                   "%s is a classifier, and has no decoder; it can classify, encode and index",
                   ae_model_name(model));
}

bool ae_check_classifier(const ae_model *model, ae_error *error) {
    return ae_classifies(&model->shape) ||
           ae_fail(error, AE_BAD_INPUT, "%s is no classifier; train one with network.classifier = yes",
                   ae_model_name(model));
}

bool ae_refuse_gap(const ae_data *data, const char *subject, size_t row, const char *consequence,
                   ae_error *error) {
    return ae_fail(error, AE_BAD_INPUT, "%s: %s %zu (from 0) has a gap, and %s", data->path, subject, row,
                   consequence);
}

static bool is_in_image_folder(const char *path, const ae_image_folder *image_folder) {
    ae_path picture;
    ae_error ignored;
    for (size_t i = 0; i < image_folder->count; i++)
        if (strcmp(basename(path), basename(image_folder->names[i])) == 0 &&
            ae_path_format(&picture, &ignored, "%s/%s", image_folder->path, image_folder->names[i]) &&
            ae_same_file(path, picture.text))
            return true;
    return false;
}

bool ae_check_output(const char *path, const ae_model *model, const ae_data *data, ae_error *error) {
    if (path && model->path && ae_is_file_of_run(path, model->path))
        return ae_fail(error, AE_BAD_INPUT,
                       "%s is an input, as part of the model's run; choose another output", path);
    return !path ||
           !((data && (ae_same_file(path, data->path) || is_in_image_folder(path, &data->image_folder))) ||
             (model->path && ae_same_file(path, model->path))) ||
           ae_fail(error, AE_BAD_INPUT, "%s is an input, and would be overwritten; choose another output",
                   path);
}
