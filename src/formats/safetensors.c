#include "formats/safetensors.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/checksum.h"
#include "base/file.h"
#include "base/memory.h"
#include "spec/limits.h"

static const char METADATA[] = "__metadata__";
static const char *const TYPE_NAMES[] = {
    [AE_U8] = "U8", [AE_I8] = "I8", [AE_I16] = "I16", [AE_I32] = "I32", [AE_F32] = "F32", [AE_F64] = "F64"};

typedef struct {
    const ae_bundle *tensors;
    char *header;
} file_content;

static json_t *describe(const ae_tensor *tensor, size_t offset) {
    json_t *shape = json_array();
    for (size_t axis = 0; axis < tensor->rank; axis++)
        json_array_append_new(shape, json_integer((json_int_t)tensor->shape[axis]));
    return json_pack("{ss so s[II]}", "dtype", TYPE_NAMES[tensor->type], "shape", shape, "data_offsets",
                     (json_int_t)offset, (json_int_t)offset + (json_int_t)ae_tensor_bytes(tensor));
}

static bool write_content(FILE *stream, const void *content, ae_error *error) {
    (void)error;
    const file_content *file = content;
    const uint64_t length = ae_round_up(strlen(file->header), sizeof length);
    fwrite(&length, sizeof length, 1, stream);
    fprintf(stream, "%-*s", (int)length, file->header);
    for (size_t i = 0; i < file->tensors->count; i++) {
        const ae_tensor *tensor = &file->tensors->items[i].tensor;
        fwrite(tensor->data, 1, ae_tensor_bytes(tensor), stream);
    }
    return true;
}

bool ae_safetensors_write(const char *path, const ae_bundle *tensors, json_t *metadata, ae_error *error) {
    json_t *header = json_pack("{sO}", METADATA, metadata);
    bool ok = header != NULL;
    for (size_t i = 0, offset = 0; ok && i < tensors->count; i++) {
        const ae_named_tensor *item = &tensors->items[i];
        ok = json_object_set_new(header, item->name, describe(&item->tensor, offset)) == 0;
        offset += ae_tensor_bytes(&item->tensor);
    }
    file_content content = {tensors, ok ? json_dumps(header, JSON_COMPACT) : NULL};
    ok = content.header ? ae_write_file(path, write_content, &content, error) : ae_out_of_memory(error);
    free(content.header);
    json_decref(header);
    return ok;
}

typedef struct {
    FILE *stream;
    size_t start, size; /* of the data after the header */
    size_t claimed;     /* by the tensors so far */
} data_area;

static bool parse_entry(json_t *entry, ae_tensor *tensor, json_int_t *begin) {
    const char *type;
    json_t *shape;
    json_int_t end;
    if (json_unpack(entry, "{ss so s[II!]}", "dtype", &type, "shape", &shape, "data_offsets", begin, &end) !=
            0 ||
        !json_is_array(shape) || json_array_size(shape) > AE_MAX_RANK)
        return false;
    *tensor = (ae_tensor){.rank = json_array_size(shape)};
    while (tensor->type < AE_COUNT(TYPE_NAMES) && strcmp(TYPE_NAMES[tensor->type], type) != 0)
        tensor->type++;
    for (size_t axis = 0; axis < tensor->rank; axis++)
        tensor->shape[axis] = (size_t)json_integer_value(json_array_get(shape, axis));
    return tensor->type < AE_COUNT(TYPE_NAMES) && *begin >= 0 && end >= *begin &&
           (size_t)(end - *begin) == ae_tensor_bytes(tensor);
}

static bool read_tensor(data_area *area, const char *name, json_t *entry, ae_bundle *tensors,
                        ae_error *error) {
    ae_tensor tensor;
    json_int_t begin;
    if (!parse_entry(entry, &tensor, &begin))
        return ae_fail(error, AE_BAD_INPUT, "is damaged: the header's entry for %s makes no sense", name);
    const size_t bytes = ae_tensor_bytes(&tensor);
    if (bytes > area->size - area->claimed || (size_t)begin > area->size - bytes)
        return ae_fail(error, AE_BAD_INPUT, "is truncated: it ends before %s does", name);
    area->claimed += bytes;
    void *data = ae_bundle_add(tensors, tensor, error, "%s", name);
    return data && ((fseeko(area->stream, (off_t)area->start + begin, SEEK_SET) == 0 &&
                     fread(data, 1, bytes, area->stream) == bytes) ||
                    ae_fail(error, AE_BAD_INPUT, "cannot be read: %s", strerror(errno)));
}

static json_t *read_header(data_area *area, ae_error *error) {
    struct stat status;
    uint64_t length;
    json_t *header = NULL;
    if (fstat(fileno(area->stream), &status) == 0 && fread(&length, sizeof length, 1, area->stream) == 1 &&
        length <= AE_MAX_HEADER_BYTES && length + sizeof length <= (uint64_t)status.st_size) {
        area->start = sizeof length + length;
        area->size = (size_t)status.st_size - area->start;
        header = json_loadf(area->stream, JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, NULL);
    }
    if (json_is_object(header) && json_object_size(header) <= AE_MAX_TENSORS)
        return header;
    json_decref(header);
    ae_error_set(error, AE_BAD_INPUT, "is not a safetensors file, or its header is damaged");
    return NULL;
}

bool ae_safetensors_read(const char *path, ae_bundle *tensors, json_t **metadata, ae_error *error) {
    *metadata = NULL;
    data_area area = {.stream = fopen(path, "rbe")};
    if (!area.stream)
        return ae_fail(error, AE_BAD_INPUT, "cannot open %s: %s", path, strerror(errno));
    json_t *header = read_header(&area, error), *entry;
    const char *name;
    bool ok = header != NULL;
    json_object_foreach(header, name, entry) {
        if (strcmp(name, METADATA) == 0)
            *metadata = json_incref(entry);
        else
            ok = ok && read_tensor(&area, name, entry, tensors, error);
    }
    if (ok && area.claimed != area.size)
        ok = ae_fail(error, AE_BAD_INPUT, "is damaged: %zu bytes belong to no tensor",
                     area.size - area.claimed);
    json_decref(header);
    fclose(area.stream);
    return ok || ae_fail_within(error, "%s ", path);
}

bool ae_check_format_version(const char *version, int newest, ae_error *error) {
    const long number = strtol(version, NULL, 10);
    return (number >= 1 && number <= newest) ||
           ae_fail(error, AE_BAD_INPUT,
                   "has format version %s, and this aetrain reads up to %d; upgrade aetrain", version,
                   newest);
}

json_t *ae_safetensors_checksum(const char *text, const ae_bundle *tensors) {
    uLong sum = crc32_z(0, (const Bytef *)text, strlen(text));
    for (size_t i = 0; i < tensors->count; i++) {
        const ae_named_tensor *item = &tensors->items[i];
        sum = crc32_z(sum, (const Bytef *)item->name, strlen(item->name));
        sum = ae_crc32((uint32_t)sum, item->tensor.data, ae_tensor_bytes(&item->tensor));
    }
    return json_sprintf("%08lx", sum);
}
