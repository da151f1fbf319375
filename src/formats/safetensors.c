#include "formats/safetensors.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/checksum.h"
#include "base/file.h"
#include "base/memory.h"
#include "formats/python_line.h"
#include "spec/limits.h"

static const char METADATA[] = "__metadata__";
static const char *const TYPE_NAMES[] = {
    [AE_U8] = "U8",   [AE_I8] = "I8",   [AE_I16] = "I16", [AE_I32] = "I32",
    [AE_F32] = "F32", [AE_F64] = "F64", [AE_U16] = "U16", [AE_U32] = "U32",
    [AE_U64] = "U64", [AE_I64] = "I64", [AE_F16] = "F16", [AE_BFLOAT16] = "BF16"};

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
    if (!parse_entry(entry, &tensor, &begin) || tensor.type > AE_F64) /* the other types are for data */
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

/* ---- One tensor as data ---- */

bool ae_is_safetensors(const unsigned char start[AE_START_BYTES]) {
    return memcmp(start + sizeof(uint32_t), "\0\0\0\0{", sizeof(uint32_t) + 1) == 0;
}

/* Gives the entries, without the metadata. */
static json_t *read_entries(ae_input_file *file, ae_error *error) {
    uint64_t length;
    if (!ae_input_file_read_part(file, &length, sizeof length, "header", error))
        return NULL;
    if (length > AE_MAX_HEADER_BYTES) {
        ae_error_set(error, AE_BAD_INPUT, "has a header of %zu bytes, and the limit is %d", (size_t)length,
                     AE_MAX_HEADER_BYTES);
        return NULL;
    }
    char *text = ae_alloc(length, 1, error);
    json_t *entries = NULL;
    if (text && ae_input_file_read_part(file, text, length, "header", error) &&
        !(entries = json_loadb(text, length, JSON_REJECT_DUPLICATES, NULL)))
        ae_error_set(error, AE_BAD_INPUT, "has a damaged safetensors header. " AE_COPY_AGAIN);
    free(text);
    json_object_del(entries, METADATA);
    return entries;
}

static bool write_names(FILE *stream, const void *entries, ae_error *error) {
    enum { MOST_LISTED = 12, LONGEST_NAME = 120 };
    (void)error;
    const char *name;
    json_t *entry;
    size_t count = 0;
    json_object_foreach((json_t *)entries, name, entry) {
        char start[LONGEST_NAME + 1];
        if (count++ >= MOST_LISTED)
            continue;
        snprintf(start, sizeof start, "%s", name);
        fputs(count > 1 ? ", " : "", stream);
        ae_python_quote(stream, start, strlen(name) > LONGEST_NAME ? "..." : "");
    }
    if (count > MOST_LISTED)
        fprintf(stream, " and %zu more", count - MOST_LISTED);
    return true;
}

static json_t *choose_entry(json_t *entries, const char *name, ae_error *error) {
    const size_t count = json_object_size(entries);
    json_t *entry = name         ? json_object_get(entries, name)
                    : count == 1 ? json_object_iter_value(json_object_iter(entries))
                                 : NULL;
    char *names = entry ? NULL : ae_write_string(write_names, entries, NULL, error);
    if (names && !count)
        ae_error_set(error, AE_BAD_INPUT, "holds no tensor");
    else if (names && name)
        ae_error_set(error, AE_BAD_INPUT, "has no tensor '%s'; data.tensor can name %s", name, names);
    else if (names)
        ae_error_set(error, AE_BAD_INPUT, "holds %zu tensors; set data.tensor to the one with the rows: %s",
                     count, names);
    free(names);
    return entry;
}

static size_t find_data_end(json_t *entries) {
    const char *name;
    json_t *entry;
    json_int_t last = 0;
    json_object_foreach(entries, name, entry) {
        const json_int_t end = json_integer_value(json_array_get(json_object_get(entry, "data_offsets"), 1));
        last = end > last ? end : last;
    }
    return (size_t)last;
}

static bool place_tensor(json_t *entries, json_t *entry, ae_array_header *header, ae_error *error) {
    json_int_t begin;
    if (!parse_entry(entry, &header->layout, &begin))
        return header->layout.type == AE_COUNT(TYPE_NAMES)
                   ? ae_fail(error, AE_BAD_INPUT, "holds a tensor of %.16s; convert it to F32, F16 or BF16",
                             json_string_value(json_object_get(entry, "dtype")))
                   : ae_fail(error, AE_BAD_INPUT, "has a damaged safetensors header. " AE_COPY_AGAIN);
    header->before = (size_t)begin;
    header->after = find_data_end(entries) - header->before - ae_tensor_bytes(&header->layout);
    return header->layout.rank || ae_fail(error, AE_BAD_INPUT, "holds a single number, and no rows");
}

bool ae_safetensors_read_header(ae_input_file *file, ae_array_header *header, ae_error *error) {
    json_t *entries = read_entries(file, error),
           *entry = entries ? choose_entry(entries, header->request.tensor, error) : NULL;
    const bool ok = entry && place_tensor(entries, entry, header, error);
    json_decref(entries);
    return ok;
}

/* ---- Metadata ---- */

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
