/* The part of support.h that goes through the public functions. */
#include <unistd.h>

#include "support.h"

ae_result *result;

ae_config *make_config(const char *path, const char *const *settings) {
    static ae_config *config;
    ae_config_destroy(config);
    API_OK(ae_config_create(&config, &error));
    API_OK(ae_config_set(config, "device.select", test_device(), &error));
    if (path)
        API_OK(ae_config_load(config, path, &error));
    for (; settings && *settings; settings += 2)
        API_OK(ae_config_set(config, settings[0], settings[1], &error));
    return config;
}

ae_status run_config(const char *path, const char *folder, unsigned flags, const ae_listener *listener,
                     const char *const *settings) {
    ae_result_destroy(result);
    return ae_train(make_config(path, settings), folder, flags, listener, &result, &error);
}

ae_status run_init(const char *data, const char *const *settings) {
    ae_result_destroy(result);
    return ae_init(make_config(NULL, settings), data, "my.ini", AE_INIT_FORCE, NULL, &result, &error);
}

ae_status run_eval(const char *model_path, const char *data_path) {
    ae_model *model;
    ae_data *data = NULL;
    ae_result_destroy(result);
    result = NULL;
    API_OK(ae_model_load(model_path, &model, &error));
    ae_status status = ae_data_open(NULL, data_path, &data, &error);
    if (status == AE_OK)
        status = ae_evaluate(make_config(NULL, NULL), model, data, NULL, &result, &error);
    ae_data_destroy(data);
    ae_model_destroy(model);
    return status;
}

ae_status train_crosses(const char *folder, unsigned flags, const ae_listener *listener,
                        const char *const *settings) {
    if (access("crosses.ini", F_OK) != 0) {
        write_crosses("train.idx", 203, 1);
        write_crosses("test.gz", 31, 2);
        write_text("crosses.ini", "[data]\ntrain = train.idx\ntest = test.gz\n[network]\nlayers = 40, 6\n"
                                  "[pretrain]\nepochs = 3\nbatch_size = 10\n"
                                  "[finetune]\nepochs = 40\nbatch_size = 10\nlearning_rate = 0.03\n");
    }
    return run_config("crosses.ini", folder, flags, listener, settings);
}

bool same_tensors(const char *first, const char *second) {
    ae_model *a, *b;
    API_OK(ae_model_load(first, &a, &error));
    API_OK(ae_model_load(second, &b, &error));
    bool same = a->tensors.count == b->tensors.count;
    for (size_t i = 0; same && i < a->tensors.count; i++) {
        const ae_tensor *x = &a->tensors.items[i].tensor, *y = &b->tensors.items[i].tensor;
        same = ae_tensor_bytes(x) == ae_tensor_bytes(y) && memcmp(x->data, y->data, ae_tensor_bytes(x)) == 0;
    }
    ae_model_destroy(a);
    ae_model_destroy(b);
    return same;
}

const loaded_rows *load_rows(const char *path, const char *const *settings) {
    static loaded_rows loaded;
    ae_inputs_clear(&loaded.inputs);
    ae_schema_clear(&loaded.schema);
    ae_config *config = make_config(NULL, settings);
    API_OK(ae_config_set(config, "data.train", path, &error));
    if (!ae_inputs_read(&loaded.inputs, config, &loaded.schema, &error))
        return NULL;
    const ae_subset rows = loaded.inputs.scaled[AE_TRAINING].subset;
    loaded.rows = rows.count;
    loaded.features = scratch(rows.count * loaded.schema.features, sizeof(double));
    for (size_t i = 0; i < rows.count; i++)
        ae_subset_row(rows, i, loaded.features + i * loaded.schema.features);
    return &loaded;
}

ae_status apply(ae_application *function, const char *data_path, const char *path,
                const char *const *settings) {
    ae_model *model;
    ae_data *data;
    ae_result_destroy(result);
    API_OK(ae_model_load("run", &model, &error));
    API_OK(ae_data_open(NULL, data_path, &data, &error));
    const ae_status status = function(make_config(NULL, settings), model, data, path, NULL, &result, &error);
    ae_data_destroy(data);
    ae_model_destroy(model);
    return status;
}
