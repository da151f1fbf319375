#include "formats/sparse_writer.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/host_buffer.h"
#include "base/memory.h"
#include "formats/array_file.h"

/* The count of entries is known only at the end. A comment pads the header, so that it can be written again.
 */
static void write_market_header(const ae_sparse_writer *writer) {
    enum { WIDTH = 48 };
    char sizes[WIDTH];
    const int length =
        snprintf(sizes, sizeof sizes, "%zu %zu %" PRIu64, writer->rows, writer->columns, writer->entries);
    fprintf(writer->stream, "%%%%MatrixMarket matrix coordinate real general\n%%%*s\n%s\n", WIDTH - length,
            "", sizes);
}

static bool open_spool(FILE **spool, ae_error *error) {
    ae_path folder;
    const int file = ae_open_nameless_file(&folder, error);
    if (file < 0)
        return false;
    if (!(*spool = fdopen(file, "w+b")))
        close(file);
    return *spool || ae_out_of_memory(error);
}

bool ae_sparse_writer_start(ae_sparse_writer *writer, ae_error *error) {
    if (!writer->npz) {
        write_market_header(writer);
        return true;
    }
    if (!open_spool(&writer->starts, error) || !open_spool(&writer->indices, error) ||
        !open_spool(&writer->values, error))
        return false;
    fwrite(&writer->entries, sizeof writer->entries, 1, writer->starts);
    return true;
}

void ae_sparse_writer_add(ae_sparse_writer *writer, size_t column, double value) {
    const bool single = writer->type == AE_F32;
    const float rounded = (float)value;
    if ((single ? rounded : value) == 0)
        return;
    writer->entries++;
    if (!writer->npz) {
        fprintf(writer->stream, "%" PRIu64 " %zu %.*g\n", writer->row + 1, column + 1, writer->digits, value);
        return;
    }
    fwrite_unlocked(&(int32_t){(int32_t)column}, sizeof(int32_t), 1, writer->indices);
    fwrite_unlocked(single ? (const void *)&rounded : &value, ae_type_size(writer->type), 1, writer->values);
}

void ae_sparse_writer_end_row(ae_sparse_writer *writer) {
    writer->row++;
    if (writer->npz)
        fwrite_unlocked(&writer->entries, sizeof writer->entries, 1, writer->starts);
}

/* ---- The archive ---- */

static bool blame_archive(struct archive *zip, ae_error *error) {
    return ae_fail(error, AE_SYSTEM, "cannot write the NPZ file: %s",
                   archive_errno(zip) > 0 ? strerror(archive_errno(zip)) : archive_error_string(zip));
}

static bool blame_spool(ae_error *error) {
    return ae_fail(error, AE_SYSTEM,
                   "cannot keep the sparse rows in the cache: %s. XDG_CACHE_HOME can name another folder",
                   strerror(errno));
}

static bool put(struct archive *zip, const void *bytes, size_t size, ae_error *error) {
    return archive_write_data(zip, bytes, size) == (la_ssize_t)size || blame_archive(zip, error);
}

/* Starts a member with its NPY header, which `bytes` of values must follow. */
static bool begin_member(struct archive *zip, const char *name, ae_writer *write_header, const void *content,
                         size_t bytes, ae_error *error) {
    size_t size;
    char *header = ae_write_string(write_header, content, &size, error);
    struct archive_entry *entry = header ? archive_entry_new() : NULL;
    if (entry) {
        archive_entry_set_pathname(entry, name);
        archive_entry_set_mode(entry, AE_IFREG | 0644);
        archive_entry_set_size(entry, (la_int64_t)(size + bytes));
    }
    const bool ok = (entry || ae_out_of_memory(error)) &&
                    (archive_write_header(zip, entry) == ARCHIVE_OK || blame_archive(zip, error)) &&
                    put(zip, header, size, error);
    archive_entry_free(entry);
    free(header);
    return ok;
}

static bool write_vector_header(FILE *stream, const void *layout, ae_error *error) {
    (void)error;
    ae_npy_write_header(stream, layout);
    return true;
}

static bool write_word_header(FILE *stream, const void *word, ae_error *error) {
    (void)error;
    ae_npy_write_word_header(stream, strlen(word));
    return true;
}

static bool begin_vector(struct archive *zip, const char *name, ae_type type, size_t length,
                         ae_error *error) {
    const ae_tensor layout = {type, 1, {length}, NULL};
    return begin_member(zip, name, write_vector_header, &layout, ae_tensor_bytes(&layout), error);
}

static bool copy_spool(struct archive *zip, FILE *spool, ae_error *error) {
    char bytes[1 << 16];
    if (ferror(spool) || fseeko(spool, 0, SEEK_SET) != 0)
        return blame_spool(error);
    while (!feof(spool)) {
        const size_t size = fread(bytes, 1, sizeof bytes, spool);
        if (ferror(spool))
            return blame_spool(error);
        if (!put(zip, bytes, size, error))
            return false;
    }
    return true;
}

static bool write_members(struct archive *zip, const ae_sparse_writer *writer, ae_error *error) {
    static const char FORMAT[] = "csr";
    const uint64_t shape[] = {writer->rows, writer->columns};
    return begin_member(zip, "format.npy", write_word_header, FORMAT, strlen(FORMAT), error) &&
           put(zip, FORMAT, strlen(FORMAT), error) &&
           begin_vector(zip, "shape.npy", AE_I64, AE_COUNT(shape), error) &&
           put(zip, shape, sizeof shape, error) &&
           begin_vector(zip, "indptr.npy", AE_I64, writer->rows + 1, error) &&
           copy_spool(zip, writer->starts, error) &&
           begin_vector(zip, "indices.npy", AE_I32, writer->entries, error) &&
           copy_spool(zip, writer->indices, error) &&
           begin_vector(zip, "data.npy", writer->type, writer->entries, error) &&
           copy_spool(zip, writer->values, error);
}

/* Floats barely shrink, so the members are stored as they are. */
static bool write_archive(const ae_sparse_writer *writer, ae_error *error) {
    struct archive *zip = archive_write_new();
    if (!zip)
        return ae_out_of_memory(error);
    const bool ok = ((archive_write_set_format_zip(zip) == ARCHIVE_OK &&
                      archive_write_zip_set_compression_store(zip) == ARCHIVE_OK &&
                      archive_write_set_bytes_in_last_block(zip, 1) == ARCHIVE_OK &&
                      archive_write_open_FILE(zip, writer->stream) == ARCHIVE_OK) ||
                     blame_archive(zip, error)) &&
                    write_members(zip, writer, error) &&
                    (archive_write_close(zip) == ARCHIVE_OK || blame_archive(zip, error));
    archive_write_free(zip);
    return ok;
}

static bool finish_market(const ae_sparse_writer *writer, ae_error *error) {
    if (fseeko(writer->stream, 0, SEEK_SET) != 0)
        return ae_fail(error, AE_SYSTEM, "cannot write the Matrix Market file: %s", strerror(errno));
    write_market_header(writer);
    return true;
}

bool ae_sparse_writer_end(ae_sparse_writer *writer, bool ok, ae_error *error) {
    ok = ok && (writer->npz ? write_archive : finish_market)(writer, error);
    FILE *const spools[] = {writer->starts, writer->indices, writer->values};
    for (size_t i = 0; i < AE_COUNT(spools); i++)
        if (spools[i])
            fclose(spools[i]);
    return ok;
}
