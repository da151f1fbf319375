#include "compress.h"

#include <archive.h>
#include <archive_entry.h>

#include "base/locale.h"

#define ARCHIVE_DOES(archive, call) ck_assert_msg((call) == ARCHIVE_OK, "%s", archive_error_string(archive))

unsigned char *read_bytes(const char *path, size_t *size) {
    char *bytes = ae_read_file(path, INT_MAX, size, &error);
    OK(bytes);
    unsigned char *kept = memcpy(scratch(*size + 1, 1), bytes, *size);
    free(bytes);
    return kept;
}

void put_bytes(const char *path, const char *mode, const void *bytes, size_t size) {
    FILE *file = fopen(path, mode);
    ck_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

static void start(struct archive *archive, const char *path) {
    ARCHIVE_DOES(archive, archive_write_set_bytes_in_last_block(archive, 1));
    ARCHIVE_DOES(archive, archive_write_open_filename(archive, path));
}

static void add(struct archive *archive, const char *name, const void *bytes, size_t size) {
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, (name[strlen(name) - 1] == '/' ? AE_IFDIR : AE_IFREG) | 0755);
    archive_entry_set_size(entry, (la_int64_t)size);
    ARCHIVE_DOES(archive, archive_write_header(archive, entry));
    ck_assert(!size || archive_write_data(archive, bytes, size) == (la_ssize_t)size);
    archive_entry_free(entry);
}

static void finish(struct archive *archive) {
    ARCHIVE_DOES(archive, archive_write_close(archive));
    archive_write_free(archive);
}

void write_compressed(const char *path, ae_compression compression, const void *bytes, size_t size) {
    static const int FILTERS[] = {ARCHIVE_FILTER_NONE, ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_BZIP2,
                                  ARCHIVE_FILTER_XZ,   ARCHIVE_FILTER_ZSTD, ARCHIVE_FILTER_NONE};
    struct archive *archive = archive_write_new();
    ARCHIVE_DOES(archive, archive_write_add_filter(archive, FILTERS[compression]));
    ARCHIVE_DOES(archive, archive_write_set_format(archive, compression == AE_ZIP ? ARCHIVE_FORMAT_ZIP
                                                                                  : ARCHIVE_FORMAT_RAW));
    if (compression == AE_XZ)
        ARCHIVE_DOES(archive, archive_write_set_options(archive, "compression-level=0"));
    start(archive, path);
    add(archive, "rows", bytes, size);
    finish(archive);
}

void write_repeated(const char *path, ae_compression compression, const void *bytes, size_t size,
                    size_t copies) {
    write_compressed(path, compression, bytes, size);
    const unsigned char *stream = read_bytes(path, &size);
    FILE *file = fopen(path, "ab");
    while (--copies)
        fwrite(stream, 1, size, file);
    ck_assert_int_eq(fclose(file), 0);
}

void compress_file(const char *path, ae_compression compression) {
    size_t size;
    const unsigned char *bytes = read_bytes(path, &size);
    write_compressed(path, compression, bytes, size);
}

void write_zip(const char *path, const char *options, const char *const *members) {
    /* In this locale, libarchive marks the names as UTF-8. */
    __attribute__((cleanup(ae_restore_locale), unused)) const locale_t earlier =
        uselocale(newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0));
    struct archive *archive = archive_write_new();
    ARCHIVE_DOES(archive, archive_write_set_format_zip(archive));
    ARCHIVE_DOES(archive, archive_write_set_options(archive, options));
    ARCHIVE_DOES(archive, archive_write_set_passphrase(archive, "unused unless the options encrypt"));
    start(archive, path);
    for (; *members; members += 2) {
        size_t size = 0;
        const unsigned char *bytes = *members[1] ? read_bytes(members[1], &size) : NULL;
        add(archive, members[0], bytes, size);
    }
    finish(archive);
}
