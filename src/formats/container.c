#include "formats/container.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/locale.h"
#include "base/memory.h"

/* libarchive tells its failures apart only by their text. */
static bool explain(const ae_container *container, ae_error *error) {
    const char *kind = ae_compression_name(container->compression),
               *cause = archive_error_string(container->archive);
    cause = cause ? cause : "no reason is given";
    const int length = (int)strcspn(cause, "\n");
    if (archive_errno(container->archive) == ENOMEM || strstr(cause, "too much memory"))
        return ae_fail(error, AE_BAD_INPUT, "is %s that takes too much memory to decompress. " AE_UNPACK_IT,
                       kind);
    if (strstr(cause, "Unsupported ZIP compression") || strcasestr(cause, "encrypted") ||
        strstr(cause, "Passphrase"))
        return ae_fail(error, AE_BAD_INPUT, "is %s that aetrain cannot read (%.*s). " AE_UNPACK_IT, kind,
                       length, cause);
    return ae_fail(error, AE_BAD_INPUT, "is %s that is damaged or truncated (%.*s). " AE_COPY_AGAIN, kind,
                   length, cause);
}

/* A filter that is appended is the only one, so libarchive never unpacks a file within the file. Where it was
 * built without a codec, it warns that it would run a program, and is then not opened. */
static bool choose_codec(struct archive *archive, ae_compression compression) {
    static const int FILTERS[] = {
        [AE_BZIP2] = ARCHIVE_FILTER_BZIP2, [AE_XZ] = ARCHIVE_FILTER_XZ, [AE_ZSTD] = ARCHIVE_FILTER_ZSTD};
    if (compression == AE_ZIP)
        return archive_read_support_format_zip_seekable(archive) == ARCHIVE_OK;
    const int built_in = compression == AE_BZIP2 ? archive_read_support_filter_bzip2(archive)
                         : compression == AE_XZ  ? archive_read_support_filter_xz(archive)
                                                 : archive_read_support_filter_zstd(archive);
    return built_in == ARCHIVE_OK && archive_read_set_format(archive, ARCHIVE_FORMAT_RAW) == ARCHIVE_OK &&
           archive_read_append_filter(archive, FILTERS[compression]) == ARCHIVE_OK;
}

bool ae_container_open(ae_container *container, int descriptor, ae_compression compression, ae_error *error) {
    enum { BLOCK_BYTES = 1 << 17 };
    *container = (ae_container){archive_read_new(), compression, (size_t)lseek(descriptor, 0, SEEK_END)};
    if (!container->archive)
        return ae_out_of_memory(error);
    if (!choose_codec(container->archive, compression))
        return ae_fail(error, AE_BAD_INPUT,
                       "is %s, which this system's libarchive cannot read. " AE_UNPACK_IT,
                       ae_compression_name(compression));
    lseek(descriptor, 0, SEEK_SET);
    return archive_read_open_fd(container->archive, descriptor, BLOCK_BYTES) == ARCHIVE_OK ||
           explain(container, error);
}

void ae_container_close(ae_container *container) {
    archive_read_free(container->archive);
    *container = (ae_container){0};
}

bool ae_container_next(ae_container *container, const char **name, size_t *size, ae_error *error) {
    /* libarchive converts names to the locale's encoding, and drops those that it cannot. */
    __attribute__((cleanup(ae_restore_locale), unused)) const locale_t earlier =
        uselocale(newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0));
    struct archive_entry *entry;
    int status;
    do
        status = archive_read_next_header(container->archive, &entry);
    while ((status == ARCHIVE_OK || status == ARCHIVE_WARN) && archive_entry_filetype(entry) != AE_IFREG);
    *name = NULL;
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
        return status == ARCHIVE_EOF || explain(container, error);
    *name = archive_entry_pathname(entry) ? archive_entry_pathname(entry) : "?";
    *size = (size_t)archive_entry_size(entry);
    return true;
}

bool ae_container_read(ae_container *container, void *bytes, size_t size, size_t *got, ae_error *error) {
    const la_ssize_t count = archive_read_data(container->archive, bytes, size);
    if (count < 0)
        return explain(container, error);
    *got = (size_t)count;
    /* The bzip2 filter stops in silence at whatever is not another stream, such as a damaged one. */
    return count || container->compression != AE_BZIP2 ||
           (size_t)archive_filter_bytes(container->archive, -1) == container->file_size ||
           ae_fail(error, AE_BAD_INPUT, "has other bytes after the end of its bzip2 data. " AE_COPY_AGAIN);
}
