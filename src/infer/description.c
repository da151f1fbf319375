#include "infer/description.h"

#include "run/result.h"

static bool describe(FILE *stream, const void *json, ae_error *error) {
    (void)error;
    fprintf(stream, "%s\n", ae_json_get_text(json, "network"));
    return true;
}

bool ae_describe_model(const ae_model *model, ae_result **result, ae_error *error) {
    const ae_architecture *shape = &model->shape;
    json_t *json = ae_model_schema(model), *widths = json_array();
    for (size_t i = 0; i <= shape->layers; i++)
        json_array_append_new(widths, json_integer((json_int_t)shape->widths[i]));
    json_object_update_new(
        json, json_pack("{ss so sI sI sI sI sI}", "network", ae_architecture_describe(shape).text, "widths",
                        widths, "features", (json_int_t)shape->widths[0], "depth",
                        (json_int_t)ae_depth(shape), "code", (json_int_t)ae_code_width(shape), "rbms",
                        (json_int_t)ae_model_rbms(model), "members", (json_int_t)model->masked.members));
    return ae_result_create(result, json, describe, error);
}
