#include "store/onnx_units.h"

#include "base/memory.h"

#define NODE(...) AE_ONNX(builder->graph, __VA_ARGS__)

const char *ae_onnx_top_k(ae_onnx_builder *builder, const char *net_inputs) {
    const char *count = ae_onnx_whole_numbers(builder, 1,
                                              (const int64_t[]){(int64_t)builder->model->shape.active}),
               *places = ae_onnx_top_places(builder->graph, net_inputs, count),
               *zeros = NODE("Mul", NODE("Relu", net_inputs), ae_onnx_scalar(builder, AE_F32, 0));
    return NODE("ScatterElements", zeros, places, NODE("Relu", NODE("GatherElements", net_inputs, places)));
}

/* All softmaxes are taken at once, in a table that pads each group to the widest. */
typedef enum { PADDED_COLUMNS, PADDING, PADDED_PLACES, IS_IN_GROUP, IS_BIT } group_table;

static const char *add_table(ae_onnx_builder *builder, group_table which, size_t groups, size_t widest) {
    const ae_schema *schema = &builder->model->schema;
    const char *name = ae_onnx_table(
        builder, (ae_tensor){which == PADDED_COLUMNS || which == PADDED_PLACES ? AE_I64 : AE_F32,
                             1,
                             {which <= PADDING ? groups * widest : ae_schema_width(schema)},
                             NULL});
    for (size_t i = 0, start = 0; i < ae_window(schema) * schema->count; i++) {
        const ae_column *column = &schema->columns[i % schema->count];
        const size_t first = i / schema->count * schema->features + column->first_feature,
                     width = ae_column_features(column);
        if (which == IS_BIT && column->role == AE_NUMBER)
            ae_onnx_set(builder, first, column->kind == AE_TWO_VALUES);
        if (column->role != AE_CATEGORY || !width)
            continue;
        for (size_t j = 0; which <= PADDING && j < widest; j++)
            ae_onnx_set(builder, start + j,
                        which == PADDING ? -1e30 * (j >= width) : (double)(first + ae_min(j, width - 1)));
        for (size_t j = 0; (which == PADDED_PLACES || which == IS_IN_GROUP) && j < width; j++)
            ae_onnx_set(builder, first + j, which == IS_IN_GROUP ? 1 : (double)(start + j));
        start += widest;
    }
    return which < IS_IN_GROUP ? name : NODE("Greater", name, ae_onnx_scalar(builder, AE_F32, 0.5));
}

const char *ae_onnx_groups(ae_onnx_builder *builder, const char *net_inputs) {
    const ae_schema *schema = &builder->model->schema;
    size_t groups = 0, widest = 0;
    for (const ae_column *column = schema->columns; column < schema->columns + schema->count; column++) {
        const size_t width = column->role == AE_CATEGORY ? column->category_count : 0;
        groups += width ? ae_window(schema) : 0;
        widest = ae_max(widest, width);
    }
    const char *others =
        NODE("Where", add_table(builder, IS_BIT, groups, widest), NODE("Sigmoid", net_inputs), net_inputs);
    if (!groups)
        return others;
    const char *value =
        ae_onnx_columns(builder->graph, net_inputs, add_table(builder, PADDED_COLUMNS, groups, widest));
    value = NODE("Add", value, add_table(builder, PADDING, groups, widest));
    value = NODE("Softmax", NODE("Reshape", value,
                                 ae_onnx_whole_numbers(builder, 2, (const int64_t[]){-1, (int64_t)widest})));
    value = NODE("Reshape", value,
                 ae_onnx_whole_numbers(builder, 2, (const int64_t[]){-1, (int64_t)(groups * widest)}));
    value = ae_onnx_columns(builder->graph, value, add_table(builder, PADDED_PLACES, groups, widest));
    return NODE("Where", add_table(builder, IS_IN_GROUP, groups, widest), value, others);
}
