#include "infer/codes.h"

#include <string.h>

#include "base/memory.h"

#define PREFIX "code_"

static bool is_code_name(const char *name) {
    return strncasecmp(name, PREFIX, strlen(PREFIX)) == 0 && name[strlen(PREFIX)] &&
           !name[strlen(PREFIX) + strspn(name + strlen(PREFIX), "0123456789")];
}

static bool unpack(ae_code_format *format, size_t bits, const ae_data **data, ae_error *error) {
    const ae_data *packed = *data;
    ae_data *plain = &format->unpacked;
    *plain = (ae_data){.path = packed->path, .rows = packed->rows, .columns = bits, .budget = packed->budget};
    if (!ae_host_buffer_create(&plain->storage.content, packed->rows * bits, packed->budget, error))
        return false;
    char *values = plain->storage.content.bytes;
    for (size_t i = 0; i < packed->rows * bits; i++)
        values[i] = (char)((unsigned char)packed->values.bytes[i / bits * packed->columns + i % bits / 8] >>
                               (7 - i % bits % 8) &
                           1);
    plain->values = (ae_values){values, AE_U8, false, bits};
    *data = plain;
    return true;
}

static bool name_columns(ae_schema *schema, size_t width, const ae_data *data, ae_error *error) {
    size_t others = 0, codes = 0;
    for (size_t i = 0; data && ae_data_name(data, i); i++)
        is_code_name(ae_data_name(data, i)) ? codes++ : others++;
    if (data && !codes)
        return ae_schema_create(schema, width, error);
    if (data && codes != width)
        return ae_fail(error, AE_BAD_INPUT, "%s has codes of %zu numbers, and the model's have %zu",
                       data->path, codes, width);
    bool ok = ae_schema_create(schema, width + others, error);
    for (size_t i = 0; ok && i < width; i++)
        ok = (schema->columns[others + i].name = ae_format(error, PREFIX "%zu", i));
    for (size_t i = 0, next = 0; ok && next < others; i++)
        if (!is_code_name(ae_data_name(data, i))) {
            schema->columns[next].role = AE_IDENTIFIER;
            ok = (schema->columns[next++].name = ae_format(error, "%s", ae_data_name(data, i)));
        }
    ae_schema_lay_out(schema);
    return ok;
}

bool ae_code_format_create(ae_code_format *format, const ae_architecture *shape, const ae_data **data,
                           ae_error *error) {
    const size_t width = ae_code_width(shape);
    const ae_data *file = data ? *data : NULL;
    const bool packed = file && ae_code_units(shape) == AE_UNITS_BINARY && file->kind == AE_DATA_ARRAY &&
                        file->values.type == AE_U8 && file->columns == ae_divide_up(width, 8);
    format->model.shape = (ae_architecture){.input = AE_UNITS_LINEAR};
    if ((packed && !unpack(format, width, data, error)) ||
        !name_columns(&format->model.schema, width, file, error) ||
        !ae_model_add_scaling(&format->model, false, error))
        return false;
    for (size_t j = 0; j < width; j++)
        format->model.scale[j] = 1;
    return true;
}

void ae_code_format_clear(ae_code_format *format) {
    ae_schema_clear(&format->model.schema);
    ae_bundle_clear(&format->model.tensors);
    ae_host_buffer_release(&format->unpacked.storage.content);
}
