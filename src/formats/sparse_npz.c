#include "formats/sparse_npz.h"

#include <string.h>

#include "base/memory.h"
#include "formats/array_file.h"
#include "formats/python_line.h"

enum { BLOCK = 2048 };

/* One of the archive's arrays. Each has a stream of its own, so that they can be read side by side. */
typedef struct {
    ae_input_file file;
    ae_array_header header;
    size_t length, taken;
    double block[BLOCK];
} vector;

static bool blame(const ae_input_file *file, ae_error *error) {
    return ae_fail_within(error, "%s: %s ", file->origin.path, file->origin.member);
}

static bool open_vector(vector *self, const char *path, const char *name, ae_error *error) {
    const ae_tensor *layout = &self->header.layout;
    if (!ae_input_file_open_member(&self->file, path, name, error))
        return false;
    const bool ok = ae_npy_read_header(&self->file, &self->header, error) &&
                    (layout->rank == 1 ||
                     ae_fail(error, AE_BAD_INPUT, "has %zu dimensions, and should have one", layout->rank)) &&
                    (ae_tensor_bytes(layout) <= self->file.most_bytes ||
                     ae_fail(error, AE_BAD_INPUT,
                             "promises %zu values, and the file is too short for them. " AE_COPY_AGAIN,
                             layout->shape[0]));
    self->length = layout->shape[0];
    return ok || blame(&self->file, error);
}

static bool check_length(const vector *self, size_t length, ae_error *error) {
    return self->length == length ||
           ae_fail(error, AE_BAD_INPUT, "%s: %s has %zu values, and should have %zu", self->file.origin.path,
                   self->file.origin.member, self->length, length);
}

/* Reading past the last block verifies the checksum. */
static bool read_block(vector *self, ae_error *error) {
    char bytes[BLOCK * sizeof(long double)];
    const ae_type type = self->header.layout.type;
    const size_t count = ae_min(self->length - self->taken, BLOCK);
    size_t more = 0;
    if (!ae_input_file_read_part(&self->file, bytes, count * ae_type_size(type), "next values", error) ||
        (self->taken + count == self->length &&
         !ae_input_file_read(&self->file, &(char){0}, 1, &more, error)) ||
        (more && !ae_fail(error, AE_BAD_INPUT, "has more values than its header promises. " AE_COPY_AGAIN)))
        return blame(&self->file, error);
    ae_read_doubles(bytes, type, self->header.big_endian, count, self->block);
    return true;
}

static bool take(vector *self, double *value, ae_error *error) {
    if (self->taken % BLOCK == 0 && !read_block(self, error))
        return false;
    *value = self->block[self->taken++ % BLOCK];
    return true;
}

/* The index must be at least `lowest`, and less than `end`. */
static bool take_index(vector *self, size_t lowest, size_t end, size_t *index, ae_error *error) {
    double value;
    if (!take(self, &value, error))
        return false;
    *index = value >= 0 && value < (double)end ? (size_t)value : SIZE_MAX;
    return (*index >= lowest && *index < end && (double)*index == value) ||
           ae_fail(error, AE_BAD_INPUT,
                   "%s: %s has %.16g at position %zu (from 0), where %zu to %zu can stand",
                   self->file.origin.path, self->file.origin.member, value, self->taken - 1, lowest, end - 1);
}

/* The format is three letters at the end of its NPY file, as bytes or as UTF-32. */
static bool read_layout(ae_sparse_npz *archive, ae_error *error) {
    static const char *const NAMES[] = {[AE_NPZ_CSR] = "csr", [AE_NPZ_CSC] = "csc", [AE_NPZ_COO] = "coo"};
    ae_input_file file;
    char name[4] = "";
    const bool ok = ae_input_file_open_member(&file, archive->path, "format.npy", error);
    for (size_t i = file.start_size, left = 3; ok && i && left; i--)
        if (file.start[i - 1])
            name[--left] = (char)file.start[i - 1];
    ae_input_file_close(&file);
    if (!ok)
        return false;
    for (archive->layout = 0; archive->layout < AE_COUNT(NAMES); archive->layout++)
        if (strcmp(name, NAMES[archive->layout]) == 0)
            return true;
    ae_error_set(error, AE_BAD_INPUT,
                 "%s holds a sparse matrix that is not CSR, CSC or COO. This line of Python converts it:",
                 archive->path);
    return ae_fail_with_python(
        error, &(ae_origin){.path = archive->path},
        "import scipy.sparse as s; s.save_npz({path} + '.csr.npz', s.load_npz({path}).tocsr())", NULL);
}

static bool read_size(ae_sparse_npz *archive, vector *shape, vector *values, ae_error *error) {
    const size_t exact = (size_t)1 << DBL_MANT_DIG;
    const bool ok = open_vector(shape, archive->path, "shape.npy", error) &&
                    (shape->length == 2 ||
                     ae_fail(error, AE_BAD_INPUT, "%s holds a sparse array of %zu dimensions, and not of two",
                             archive->path, shape->length)) &&
                    take_index(shape, 0, exact, &archive->size.rows, error) &&
                    take_index(shape, 0, exact, &archive->size.columns, error) &&
                    open_vector(values, archive->path, "data.npy", error);
    archive->size.entries = values->length;
    return ok;
}

enum { MAJOR, MINOR, VALUES, VECTORS };

static void close_vectors(vector *vectors) {
    for (size_t i = 0; vectors && i < VECTORS; i++)
        ae_input_file_close(&vectors[i].file);
    free(vectors);
}

bool ae_sparse_npz_open(ae_sparse_npz *archive, const char *path, ae_error *error) {
    *archive = (ae_sparse_npz){.path = path};
    vector *vectors = ae_alloc(VECTORS, sizeof *vectors, error);
    const bool ok = vectors && read_layout(archive, error) &&
                    read_size(archive, &vectors[MAJOR], &vectors[VALUES], error);
    close_vectors(vectors);
    return ok;
}

/* Takes the entry's other index and its value. `major` is its row, or in CSC its column. */
static bool read_entry(const ae_sparse_npz *archive, vector *vectors, size_t major, ae_entry_sink sink,
                       ae_error *error) {
    const bool by_columns = archive->layout == AE_NPZ_CSC;
    size_t minor;
    double value;
    if (!take_index(&vectors[MINOR], 0, by_columns ? archive->size.rows : archive->size.columns, &minor,
                    error) ||
        !take(&vectors[VALUES], &value, error))
        return false;
    const size_t row = by_columns ? minor : major, column = by_columns ? major : minor;
    return ae_is_sparse_value(value)
               ? sink.add(sink.user, row, column, value, error)
               : ae_fail(error, AE_BAD_INPUT, "%s: the value in row %zu, column %zu (both from 0) %s",
                         archive->path, row, column, ae_sparse_value_problem(value));
}

static bool read_coordinates(const ae_sparse_npz *archive, vector *vectors, ae_entry_sink sink,
                             ae_error *error) {
    bool ok = check_length(&vectors[MAJOR], archive->size.entries, error);
    for (size_t i = 0, row; ok && i < archive->size.entries; i++)
        ok = take_index(&vectors[MAJOR], 0, archive->size.rows, &row, error) &&
             read_entry(archive, vectors, row, sink, error);
    return ok;
}

/* The starts rise from 0 to the number of entries. */
static bool read_compressed(const ae_sparse_npz *archive, vector *vectors, ae_entry_sink sink,
                            ae_error *error) {
    const size_t count = archive->layout == AE_NPZ_CSC ? archive->size.columns : archive->size.rows,
                 entries = archive->size.entries;
    size_t end;
    bool ok =
        check_length(&vectors[MAJOR], count + 1, error) && take_index(&vectors[MAJOR], 0, 1, &end, error);
    for (size_t major = 0, next = 0; ok && major < count; major++) {
        ok = take_index(&vectors[MAJOR], major + 1 < count ? next : entries, entries + 1, &end, error);
        for (; ok && next < end; next++)
            ok = read_entry(archive, vectors, major, sink, error);
    }
    return ok;
}

bool ae_sparse_npz_read(const ae_sparse_npz *archive, ae_entry_sink sink, ae_error *error) {
    const bool coo = archive->layout == AE_NPZ_COO;
    vector *vectors = ae_alloc(VECTORS, sizeof *vectors, error);
    const bool ok = vectors &&
                    open_vector(&vectors[MAJOR], archive->path, coo ? "row.npy" : "indptr.npy", error) &&
                    open_vector(&vectors[MINOR], archive->path, coo ? "col.npy" : "indices.npy", error) &&
                    open_vector(&vectors[VALUES], archive->path, "data.npy", error) &&
                    check_length(&vectors[MINOR], archive->size.entries, error) &&
                    check_length(&vectors[VALUES], archive->size.entries, error) &&
                    (coo ? read_coordinates : read_compressed)(archive, vectors, sink, error);
    close_vectors(vectors);
    return ok;
}
