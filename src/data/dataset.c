#include "data/dataset.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/checksum.h"
#include "base/memory.h"
#include "data/tenx.h"
#include "formats/array_file.h"
#include "formats/bitmap.h"
#include "formats/matrix_market.h"
#include "formats/safetensors.h"
#include "formats/svmlight.h"
#include "formats/text_format.h"

static ae_image_shape image_shape(const ae_tensor *layout) {
    const size_t *shape = layout->shape;
    if (layout->rank == 3 || (layout->rank == 4 && (shape[3] == 1 || shape[3] == 3)))
        return (ae_image_shape){shape[1], shape[2], layout->rank == 4 ? shape[3] : 1};
    return (ae_image_shape){0};
}

typedef struct {
    const ae_data *data;
    ae_input_file *file;
    ae_array_header header;
} array_source;

static bool unpack(const ae_converted *result, const void *user, ae_error *error) {
    const array_source *source = user;
    const ae_array_header *header = &source->header;
    if (!header->column_major)
        return ae_array_read(source->file, header, result->content.bytes, error);
    ae_host_buffer stored;
    const bool ok =
        ae_host_buffer_create(&stored, ae_tensor_bytes(&header->layout), source->data->budget, error) &&
        ae_array_read(source->file, header, stored.bytes, error);
    if (ok)
        ae_array_reorder(header, stored.bytes, result->content.bytes);
    ae_host_buffer_release(&stored);
    return ok;
}

static bool map_file(const char *path, size_t size, ae_host_buffer *buffer, ae_error *error) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const bool ok = ae_host_buffer_map(buffer, file, size, false, path, error);
    if (file >= 0)
        close(file);
    return ok;
}

static bool open_array(ae_data *data, ae_input_file *file, ae_header_reader *reader, ae_read_options options,
                       ae_error *error) {
    array_source source = {.data = data, .file = file};
    const ae_array_header *header = &source.header;
    data->transposed = options.transposition == AE_TRANSPOSED;
    if (!ae_array_open(file, reader, (ae_array_request){options.tensor, data->transposed}, &source.header,
                       error))
        return false;
    const size_t size = ae_tensor_bytes(&header->layout);
    const bool large = ae_host_buffer_is_large(size, data->budget),
               in_place = ae_host_buffer_is_large(header->before + size + header->after, data->budget) &&
                          !header->compressed && !header->column_major;
    const uint32_t recipe = ae_crc32(data->transposed, &header->offset, sizeof header->offset);
    if (!(in_place
              ? map_file(data->path, header->offset + size, &data->storage.content, error)
              : ae_convert_once(&(ae_conversion){data->path, "array", recipe, size, large, unpack, &source},
                                &data->storage, error)))
        return false;
    data->kind = AE_DATA_ARRAY;
    data->rows = header->layout.shape[0];
    data->columns = ae_tensor_count(&header->layout) / data->rows;
    data->image = image_shape(&header->layout);
    data->first_axis = header->layout.rank > 2 ? header->layout.shape[1] : 0;
    data->pixels = header->layout.type == AE_U8 && (data->image.height || reader == ae_idx_read_header);
    data->values = (ae_values){(const char *)data->storage.content.bytes + (in_place ? header->offset : 0),
                               header->layout.type, header->big_endian, data->columns};
    return true;
}

static bool open_matrix(ae_data *data, ae_text_file *file, ae_matrix_loader *load, ae_read_options options,
                        ae_error *error) {
    ae_loaded_matrix matrix = {0};
    const bool ok = load(&matrix, file, options, error);
    data->kind = AE_DATA_ARRAY;
    data->rows = matrix.rows;
    data->columns = matrix.columns;
    data->storage = matrix.storage;
    data->sparse = matrix.sparse;
    data->transposed = matrix.transposed;
    data->names = matrix.names;
    data->tags = matrix.tags;
    data->indices = matrix.indices;
    data->values = ae_data_is_sparse(data)
                       ? (ae_values){NULL, AE_F32, false, data->columns}
                       : (ae_values){data->storage.content.bytes, AE_F64, false, data->columns};
    return ok;
}

static bool open_table(ae_data *data, ae_text_file *file, ae_read_options options, ae_error *error) {
    data->kind = AE_DATA_TABLE;
    if (!ae_check_text_format(file, error) || !ae_refuse_transposition(data->path, "a table", options, error))
        return false;
    if (!ae_table_open(&data->table, file, options, error))
        return ae_text_file_blame_damage(file, error);
    data->rows = data->table.profile->rows;
    data->columns = data->table.dialect.columns;
    return true;
}

static bool open_pictures(ae_data *data, ae_read_options options, ae_error *error) {
    data->kind = AE_DATA_PICTURES;
    data->pixels = true;
    const bool ok = ae_image_folder_open(&data->image_folder, data->path, error);
    data->rows = data->image_folder.count;
    return ok ? ae_refuse_transposition(data->path, "pictures", options, error)
              : ae_tenx_blame_folder(data->path, error);
}

static bool open_text(ae_data *data, ae_text_file *file, ae_read_options options, ae_error *error) {
    char start[AE_CHUNK_BYTES + 1] = "";
    ae_text_file_peek(file, start, AE_CHUNK_BYTES);
    if (ae_is_matrix_market(start))
        return open_matrix(data, file, ae_load_matrix_market, options, error);
    if (!options.separator && options.header == AE_HEADER_AUTO && ae_is_svmlight(start))
        return open_matrix(data, file, ae_load_svmlight, options, error);
    return open_table(data, file, options, error);
}

/* Big-endian UTF-32 starts with two zero bytes too. */
static bool is_meant_as_idx(const unsigned char *start, const char *encoding) {
    return ae_is_idx(start) || (!start[0] && !start[1] && !encoding && !ae_encoding_by_start(start));
}

/* Binary formats are told by the file's own bytes, whatever encoding its text would have. */
static bool open_by_content(ae_data *data, ae_text_file *file, ae_read_options options, ae_error *error) {
    ae_input_file *input = &file->input;
    if (input->is_sparse_npz)
        return open_matrix(data, file, ae_load_sparse_npz, options, error);
    if (ae_is_picture(input->start, data->path))
        return input->origin.compression
                   ? ae_fail(error, AE_BAD_INPUT, "%s is %s that holds a picture. " AE_UNPACK_IT, data->path,
                             ae_compression_name(input->origin.compression))
                   : open_pictures(data, options, error);
    if (memcmp(input->start, "\x93NUMPY", 6) == 0)
        return open_array(data, input, ae_npy_read_header, options, error);
    if (ae_is_safetensors(input->start))
        return open_array(data, input, ae_safetensors_read_header, options, error);
    return is_meant_as_idx(input->start, file->decoder.encoding)
               ? open_array(data, input, ae_idx_read_header, options, error)
               : open_text(data, file, options, error);
}

static bool open_any(ae_data *data, ae_read_options options, ae_error *error) {
    struct stat status;
    if (stat(data->path, &status) != 0)
        return ae_fail(error, AE_BAD_INPUT, "cannot open %s: %s.%s", data->path, strerror(errno),
                       errno == ENOENT && strstr(data->path, "-ubyte")
                           ? " tools/fetch-mnist.sh, beside the configs, fetches MNIST"
                           : "");
    if (S_ISDIR(status.st_mode))
        return open_pictures(data, options, error);
    if (!S_ISREG(status.st_mode))
        return ae_fail(error, AE_BAD_INPUT,
                       "%s is a pipe or a device, and data is read twice; save it as a file", data->path);
    ae_text_file file;
    const bool ok = ae_text_file_open(&file, data->path, options.encoding, error) &&
                    open_by_content(data, &file, options, error);
    ae_text_file_close(&file);
    return ok;
}

ae_data *ae_data_read(const char *path, ae_read_options options, ae_error *error) {
    ae_data *data = ae_alloc(1, sizeof *data, error);
    if (!data)
        return NULL;
    data->budget = options.budget;
    if ((data->path = ae_format(error, "%s", path)) && open_any(data, options, error))
        return data;
    ae_data_free(data);
    return NULL;
}

ae_data *ae_data_borrow(const ae_data *data, ae_error *error) {
    ae_data *copy = ae_alloc(1, sizeof *copy, error);
    if (copy) {
        *copy = *data;
        copy->borrowed = true;
    }
    return copy;
}

void ae_data_free(ae_data *data) {
    if (data && !data->borrowed) {
        json_decref(data->names);
        json_decref(data->words);
        ae_converted_release(&data->storage);
        ae_host_buffer_release(&data->tags.storage);
        ae_table_close(&data->table);
        ae_image_folder_close(&data->image_folder);
        free(data->missing);
        free(data->path);
    }
    free(data);
}

const char *ae_data_name(const ae_data *data, size_t column) {
    return data->names ? json_string_value(json_array_get(data->names, column))
                       : ae_table_name(&data->table, column);
}

const json_t *ae_data_words(const ae_data *data, size_t column) {
    const json_t *words = json_array_get(data->words, column);
    return json_is_array(words) ? words : NULL;
}
