#include "data/dataset.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "formats/array_file.h"
#include "formats/bitmap.h"

static ae_image_shape image_shape(const ae_tensor *layout) {
    const size_t *shape = layout->shape;
    if (layout->rank == 3 || (layout->rank == 4 && (shape[3] == 1 || shape[3] == 3)))
        return (ae_image_shape){shape[1], shape[2], layout->rank == 4 ? shape[3] : 1};
    return (ae_image_shape){0};
}

typedef struct {
    const ae_data *data;
    ae_array_header header;
} array_source;

static bool unpack(const ae_converted *result, const void *user, ae_error *error) {
    const array_source *source = user;
    const ae_array_header *header = &source->header;
    if (!header->column_major)
        return ae_array_read(source->data->path, header, result->slab.bytes, error);
    ae_slab stored;
    const bool ok = ae_slab_create(&stored, ae_tensor_bytes(&header->layout), source->data->budget, error) &&
                    ae_array_read(source->data->path, header, stored.bytes, error);
    if (ok)
        ae_array_reorder(header, stored.bytes, result->slab.bytes);
    ae_slab_release(&stored);
    return ok;
}

static bool map_file(const char *path, size_t size, ae_slab *slab, ae_error *error) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const bool ok = ae_slab_map(slab, file, size, false, path, error);
    if (file >= 0)
        close(file);
    return ok;
}

static bool open_array(ae_data *data, ae_header_reader *reader, ae_error *error) {
    array_source source = {.data = data};
    const ae_array_header *header = &source.header;
    if (!ae_array_open(data->path, reader, &source.header, error))
        return false;
    const size_t size = ae_tensor_bytes(&header->layout);
    const bool large = ae_slab_is_large(size, data->budget),
               in_place = large && !header->compressed && !header->column_major;
    if (!(in_place ? map_file(data->path, header->offset + size, &data->storage.slab, error)
                   : ae_convert_once(&(ae_conversion){data->path, "array", 0, size, large, unpack, &source},
                                     &data->storage, error)))
        return false;
    data->kind = AE_DATA_ARRAY;
    data->rows = header->layout.shape[0];
    data->columns = ae_tensor_count(&header->layout) / data->rows;
    data->image = image_shape(&header->layout);
    data->first_axis = header->layout.rank > 2 ? header->layout.shape[1] : 0;
    data->pixels = header->layout.type == AE_U8 && (data->image.height || reader == ae_idx_read_header);
    data->values = (ae_values){(const char *)data->storage.slab.bytes + (in_place ? header->offset : 0),
                               header->layout.type, header->big_endian, data->columns};
    return true;
}

static bool open_table(ae_data *data, ae_read_options options, ae_error *error) {
    data->kind = AE_DATA_TABLE;
    if (!ae_table_open(&data->table, data->path, options, error))
        return false;
    data->rows = data->table.profile->rows;
    data->columns = data->table.dialect.columns;
    return true;
}

static bool open_pictures(ae_data *data, ae_error *error) {
    data->kind = AE_DATA_PICTURES;
    data->pixels = true;
    const bool ok = ae_album_open(&data->album, data->path, error);
    data->rows = data->album.count;
    return ok;
}

static bool open_any(ae_data *data, ae_read_options options, ae_error *error) {
    struct stat status;
    if (stat(data->path, &status) != 0)
        return ae_fail(error, AE_BAD_INPUT, "cannot open %s: %s.%s", data->path, strerror(errno),
                       errno == ENOENT && strstr(data->path, "-ubyte")
                           ? " tools/fetch-mnist.sh, beside the configs, fetches MNIST"
                           : "");
    if (S_ISDIR(status.st_mode))
        return open_pictures(data, error);
    if (!S_ISREG(status.st_mode))
        return ae_fail(error, AE_BAD_INPUT,
                       "%s is a pipe or a device, and data is read twice; save it as a file", data->path);
    unsigned char start[8] = "       ";
    gzFile file = ae_packed_open(data->path, error);
    if (!file)
        return false;
    gzread(file, start, sizeof start);
    gzclose(file);
    if (memcmp(start, "PK\3\4", 4) == 0)
        return ae_fail(error, AE_BAD_INPUT,
                       "%s is a ZIP archive, as .xlsx and .npz files are; save the rows as CSV or NPY",
                       data->path);
    if (ae_is_picture(start))
        return open_pictures(data, error);
    if (memcmp(start, "\x93NUMPY", 6) == 0)
        return open_array(data, ae_npy_read_header, error);
    return start[0] || start[1] ? open_table(data, options, error)
                                : open_array(data, ae_idx_read_header, error);
}

ae_data *ae_data_read(const char *path, ae_read_options options, ae_error *error) {
    ae_data *data = ae_alloc(1, sizeof *data, error);
    if (!data)
        return NULL;
    data->budget = options.budget;
    if ((data->path = ae_format(error, "%s", path)) && open_any(data, options, error))
        return data;
    ae_data_destroy(data);
    return NULL;
}

static bool name_columns(ae_data *data, const char *const *names, ae_error *error) {
    data->names = json_array();
    for (size_t i = 0; i < data->columns; i++)
        if (json_array_append_new(data->names, json_string(names[i])) != 0)
            return ae_fail(error, AE_BAD_INPUT,
                           "the name of the array's column %zu (from 0) is missing, or not UTF-8", i);
    return true;
}

ae_status ae_data_from_array(const ae_array *array, const char *const *names, ae_data **data,
                             ae_error *error) {
    static const ae_type TYPES[] = {[AE_UINT8] = AE_U8, [AE_FLOAT32] = AE_F32, [AE_FLOAT64] = AE_F64};
    *data = NULL;
    if (!array->values || (size_t)array->element >= AE_COUNT(TYPES))
        ae_error_set(error, AE_BAD_INPUT, "the array has no values, or their type is unknown");
    else if (!array->rows || !array->columns || array->rows > AE_MAX_ROWS || array->columns > AE_MAX_WIDTH)
        ae_error_set(error, AE_BAD_INPUT,
                     "the array has %zu rows of %zu columns, and the limits are 1 to %d and 1 to %d",
                     array->rows, array->columns, AE_MAX_ROWS, AE_MAX_WIDTH);
    else
        *data = ae_alloc(1, sizeof **data, error);
    if (!*data)
        return error->status;
    **data = (ae_data){.path = ae_format(error, "the array"),
                       .kind = AE_DATA_ARRAY,
                       .rows = array->rows,
                       .columns = array->columns,
                       .budget = ae_default_budget(),
                       .values = {array->values, TYPES[array->element], false, array->columns}};
    if ((*data)->path && (!names || name_columns(*data, names, error)))
        return AE_OK;
    ae_data_destroy(*data);
    *data = NULL;
    return error->status;
}

ae_data *ae_data_borrow(const ae_data *data, ae_error *error) {
    ae_data *copy = ae_alloc(1, sizeof *copy, error);
    if (copy) {
        *copy = *data;
        copy->borrowed = true;
    }
    return copy;
}

void ae_data_destroy(ae_data *data) {
    if (data && !data->borrowed) {
        json_decref(data->names);
        ae_converted_release(&data->storage);
        ae_table_close(&data->table);
        ae_album_close(&data->album);
        free(data->path);
    }
    free(data);
}

const char *ae_data_name(const ae_data *data, size_t column) {
    return data->names ? json_string_value(json_array_get(data->names, column))
                       : ae_table_name(&data->table, column);
}

/* Whether a column of words has a header shows only in its length. */
ae_data *ae_labels_read(const char *path, const ae_data *data, ae_error *error) {
    ae_read_options options = {0, AE_HEADER_NO, AE_DECIMAL_POINT, data->budget};
    ae_dialect dialect;
    /* Spaces belong to the labels. */
    if (!ae_dialect_find(path, 0, AE_HEADER_NO, &dialect, error) || dialect.separator == ' ')
        options.separator = '\t';
    ae_data *labels = ae_data_read(path, options, error);
    if (labels && labels->kind == AE_DATA_TABLE && labels->rows == data->rows + 1) {
        ae_data_destroy(labels);
        options.header = AE_HEADER_YES;
        labels = ae_data_read(path, options, error);
    }
    const size_t most_columns = labels && labels->kind == AE_DATA_TABLE ? 2 : 1; /* an index may come first */
    if (!labels || (labels->rows == data->rows && labels->columns && labels->columns <= most_columns))
        return labels;
    ae_error_set(error, AE_BAD_INPUT,
                 "%s has %zu rows of %zu columns, and needs one label for each of the %zu rows of %s", path,
                 labels->rows, labels->columns, data->rows, data->path);
    ae_data_destroy(labels);
    return NULL;
}

typedef struct {
    size_t column, count;
    const uint32_t *rows;
    ae_phrase *cells;
    size_t row, next; /* the current one, and the next that is wanted */
} cell_search;

static ae_visit pick_cells(const ae_text_row *row, void *user, ae_error *error) {
    (void)error;
    cell_search *search = user;
    const size_t now = search->row++;
    if (now < search->next)
        return AE_VISIT_NEXT;
    search->next = SIZE_MAX;
    for (size_t i = 0; i < search->count; i++) {
        if (search->rows[i] == now)
            snprintf(search->cells[i].text, sizeof search->cells[i].text, "%s",
                     search->column < row->count ? row->cells[search->column] : "");
        if (search->rows[i] > now)
            search->next = ae_min(search->next, search->rows[i]);
    }
    return search->next < SIZE_MAX ? AE_VISIT_NEXT : AE_VISIT_ENOUGH;
}

/* A double would round a 64-bit identifier. */
static void describe_element(const ae_values *values, size_t row, size_t column, ae_phrase *cell) {
    const char *element = values->bytes + (row * values->columns + column) * ae_type_size(values->type);
    if (values->type == AE_I64 || values->type == AE_U64) {
        uint64_t bits;
        memcpy(&bits, element, sizeof bits);
        bits = values->big_endian ? be64toh(bits) : bits;
        const bool negative = values->type == AE_I64 && bits >> 63;
        snprintf(cell->text, sizeof cell->text, "%s%llu", negative ? "-" : "",
                 (unsigned long long)(negative ? -bits : bits));
        return;
    }
    double value;
    ae_read_doubles(element, values->type, values->big_endian, 1, &value);
    snprintf(cell->text, sizeof cell->text, "%.16g", value);
}

bool ae_data_cells(const ae_data *data, size_t column, const uint32_t *rows, size_t count, ae_phrase *cells,
                   ae_error *error) {
    if (data->kind == AE_DATA_TABLE)
        return ae_table_visit(&data->table, pick_cells, &(cell_search){column, count, rows, cells, 0, 0},
                              error);
    for (size_t i = 0; i < count; i++) {
        if (data->kind == AE_DATA_PICTURES) {
            const char *name = data->album.names[rows[i]], *slash = strrchr(name, '/');
            const size_t length = column == AE_FILE_NAMES ? strlen(name) : slash ? (size_t)(slash - name) : 0;
            snprintf(cells[i].text, sizeof cells[i].text, "%.*s", (int)length, name);
        } else {
            describe_element(&data->values, rows[i], column, &cells[i]);
        }
    }
    return true;
}
