#include "formats/onnx.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "onnx.pb-c.h"
#include "spec/limits.h"

enum { MOST_ITEMS = 4 * AE_MAX_LAYERS + 32 * AE_MAX_MEMBERS + 160, MOST_PORTS = 4, NAME_BYTES = 48 };

/* Each of these holds a message, and all that it points to. */
typedef struct {
    AeOnnx__Node message;
    AeOnnx__Attribute attribute, *attributes[1];
    char *inputs[3], *outputs[2], name[NAME_BYTES];
} node;

typedef struct {
    AeOnnx__Constant message;
    int64_t shape[AE_MAX_RANK];
    char name[NAME_BYTES];
} constant;

typedef struct {
    AeOnnx__Port message;
    AeOnnx__Type type;
    AeOnnx__TensorType tensor;
    AeOnnx__Shape shape;
    AeOnnx__Axis batch, width, *axes[2];
} port;

struct ae_onnx {
    AeOnnx__Graph message;
    node nodes[MOST_ITEMS];
    constant constants[MOST_ITEMS];
    port ports[MOST_PORTS];
    AeOnnx__Node *node_list[MOST_ITEMS];
    AeOnnx__Constant *constant_list[MOST_ITEMS];
    AeOnnx__Port *inputs[MOST_PORTS], *outputs[MOST_PORTS];
};

ae_onnx *ae_onnx_create(ae_error *error) {
    ae_onnx *graph = ae_alloc(1, sizeof *graph, error);
    if (graph) {
        ae_onnx__graph__init(&graph->message);
        graph->message.name = "aetrain";
        graph->message.nodes = graph->node_list;
        graph->message.constants = graph->constant_list;
        graph->message.inputs = graph->inputs;
        graph->message.outputs = graph->outputs;
    }
    return graph;
}

void ae_onnx_destroy(ae_onnx *graph) {
    free(graph);
}

static int32_t element_of(ae_type type) {
    enum { FLOAT = 1, INT64 = 7, DOUBLE = 11 };
    return type == AE_F32 ? FLOAT : type == AE_I64 ? INT64 : DOUBLE;
}

static AeOnnx__Port *add_port(ae_onnx *graph, const char *name, ae_type type, size_t width) {
    port *own = &graph->ports[graph->message.n_inputs + graph->message.n_outputs];
    *own = (port){AE_ONNX__PORT__INIT, AE_ONNX__TYPE__INIT, AE_ONNX__TENSOR_TYPE__INIT, AE_ONNX__SHAPE__INIT,
                  AE_ONNX__AXIS__INIT, AE_ONNX__AXIS__INIT, {&own->batch, &own->width}};
    own->message.name = (char *)name;
    own->message.type = &own->type;
    own->type.tensor = &own->tensor;
    own->tensor.element = element_of(type);
    own->tensor.shape = &own->shape;
    own->shape.n_axes = AE_COUNT(own->axes);
    own->shape.axes = own->axes;
    own->batch.name = "batch";
    own->width.length = (int64_t)width;
    return &own->message;
}

const char *ae_onnx_input(ae_onnx *graph, const char *name, ae_type type, size_t width) {
    AeOnnx__Port *added = add_port(graph, name, type, width);
    graph->inputs[graph->message.n_inputs++] = added;
    return name;
}

const char *ae_onnx_constant(ae_onnx *graph, const char *name, const ae_tensor *tensor) {
    constant *own = &graph->constants[graph->message.n_constants];
    graph->constant_list[graph->message.n_constants++] = &own->message;
    ae_onnx__constant__init(&own->message);
    snprintf(own->name, sizeof own->name, "%s", name);
    for (size_t axis = 0; axis < tensor->rank; axis++)
        own->shape[axis] = (int64_t)tensor->shape[axis];
    own->message.n_shape = tensor->rank;
    own->message.shape = own->shape;
    own->message.element = element_of(tensor->type);
    own->message.values = (ProtobufCBinaryData){ae_tensor_bytes(tensor), tensor->data};
    return own->message.name = own->name;
}

/* `attribute` is NULL, or the name of an integer that is not 0. */
static node *add_node(ae_onnx *graph, const char *operation, const char *const *inputs, const char *attribute,
                      int64_t value) {
    enum { INTEGER = 2 };
    node *own = &graph->nodes[graph->message.n_nodes];
    *own = (node){AE_ONNX__NODE__INIT, AE_ONNX__ATTRIBUTE__INIT, {&own->attribute}, .outputs = {own->name}};
    snprintf(own->name, sizeof own->name, "%s_%zu", operation, graph->message.n_nodes);
    graph->node_list[graph->message.n_nodes++] = &own->message;
    while (*inputs)
        own->inputs[own->message.n_inputs++] = (char *)*inputs++;
    own->message.operation = (char *)operation;
    own->message.inputs = own->inputs;
    own->message.n_outputs = 1;
    own->message.outputs = own->outputs;
    own->message.n_attributes = attribute != NULL;
    own->message.attributes = own->attributes;
    own->attribute.name = (char *)attribute;
    own->attribute.integer = value;
    own->attribute.kind = INTEGER;
    return own;
}

const char *ae_onnx_node(ae_onnx *graph, const char *operation, const char *const *inputs) {
    const char *attribute = strcmp(operation, "Gemm") == 0  ? "transB"
                            : strstr(operation, "Elements") ? "axis"
                                                            : NULL;
    return add_node(graph, operation, inputs, attribute, 1)->name;
}

const char *ae_onnx_columns(ae_onnx *graph, const char *value, const char *numbers) {
    return add_node(graph, "Gather", (const char *[]){value, numbers, NULL}, "axis", 1)->name;
}

/* The node's first output, which nothing reads, takes its name from the tail of the second's. */
const char *ae_onnx_top_places(ae_onnx *graph, const char *value, const char *count) {
    node *own = add_node(graph, "TopK", (const char *[]){value, count, NULL}, NULL, 0);
    own->outputs[0] = own->name + 1;
    own->outputs[own->message.n_outputs++] = own->name;
    return own->name;
}

const char *ae_onnx_cast(ae_onnx *graph, const char *value, ae_type type) {
    return add_node(graph, "Cast", (const char *[]){value, NULL}, "to", element_of(type))->name;
}

void ae_onnx_output(ae_onnx *graph, const char *value, const char *name, ae_type type, size_t width) {
    add_node(graph, "Identity", (const char *[]){value, NULL}, NULL, 0)->outputs[0] = (char *)name;
    AeOnnx__Port *added = add_port(graph, name, type, width);
    graph->outputs[graph->message.n_outputs++] = added;
}

bool ae_onnx_save(ae_onnx *graph, const char *schema, const char *path, ae_error *error) {
    AeOnnx__OperatorSet operators = AE_ONNX__OPERATOR_SET__INIT;
    AeOnnx__Property property = AE_ONNX__PROPERTY__INIT;
    AeOnnx__Model model = AE_ONNX__MODEL__INIT;
    operators.version = 13;
    property.key = "schema";
    property.value = (char *)schema;
    model.ir_version = 7;
    model.producer = "aetrain";
    model.producer_version = AE_VERSION;
    model.graph = &graph->message;
    model.n_operator_sets = model.n_properties = 1;
    model.operator_sets = (AeOnnx__OperatorSet *[]){&operators};
    model.properties = (AeOnnx__Property *[]){&property};
    const size_t size = ae_onnx__model__get_packed_size(&model);
    if (size > INT32_MAX)
        return ae_fail(error, AE_BAD_INPUT,
                       "%s would have %zu bytes, and an ONNX file can have %d; export npy instead", path,
                       size, INT32_MAX);
    uint8_t *bytes = ae_alloc(size, 1, error);
    const bool ok = bytes && ae_write_bytes(path, bytes, ae_onnx__model__pack(&model, bytes), error);
    free(bytes);
    return ok;
}
