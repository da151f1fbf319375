/* An entry is the whole key, a zero byte, the CRC-32 of the value, and the value. Drivers crash on damaged
 * binaries, so the checksum is what keeps those from them. */
#include "device/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"

enum { MAX_ENTRY_BYTES = 1 << 28 };

typedef struct {
    const char *key;
    const unsigned char *bytes;
    size_t size;
} entry;

static uint32_t checksum(const void *bytes, size_t size) {
    return (uint32_t)crc32_z(0, bytes, size);
}

static bool locate(const char *key, ae_path *file, ae_error *error) {
    ae_path folder;
    return ae_cache_folder(&folder, "kernels", error) &&
           ae_path_format(file, error, "%s/%08x.bin", folder.text, checksum(key, strlen(key)));
}

unsigned char *ae_cache_load(const char *key, size_t *size) {
    ae_error ignored;
    ae_path file;
    size_t total;
    char *bytes =
        locate(key, &file, &ignored) ? ae_read_file(file.text, MAX_ENTRY_BYTES, &total, &ignored) : NULL;
    const size_t key_size = strlen(key) + 1, header = key_size + sizeof(uint32_t);
    if (bytes && total > header && memcmp(bytes, key, key_size) == 0) {
        *size = total - header;
        const uint32_t actual = checksum(bytes + header, *size);
        if (memcmp(&actual, bytes + key_size, sizeof actual) == 0)
            return memmove(bytes, bytes + header, *size);
    }
    free(bytes);
    return NULL;
}

static bool write_entry(FILE *stream, const void *content, ae_error *error) {
    (void)error;
    const entry *item = content;
    const uint32_t sum = checksum(item->bytes, item->size);
    fwrite(item->key, 1, strlen(item->key) + 1, stream);
    fwrite(&sum, sizeof sum, 1, stream);
    fwrite(item->bytes, 1, item->size, stream);
    return true;
}

void ae_cache_store(const char *key, const unsigned char *bytes, size_t size) {
    ae_error ignored;
    ae_path file;
    if (locate(key, &file, &ignored))
        ae_write_file(file.text, write_entry, &(entry){key, bytes, size}, &ignored);
}

/* Each key has a byte of one empty file. The system drops the lock if its holder dies. */
int ae_cache_lock(const char *key, double most_seconds) {
    ae_error ignored;
    ae_path folder, file;
    if (!ae_cache_folder(&folder, "kernels", &ignored) ||
        !ae_path_format(&file, &ignored, "%s/.lock", folder.text))
        return -1;
    const int lock = open(file.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    const struct flock byte = {.l_type = F_WRLCK, .l_start = checksum(key, strlen(key)), .l_len = 1};
    const double end = ae_now() + most_seconds;
    while (lock >= 0 && fcntl(lock, F_OFD_SETLK, &byte) != 0) {
        if (errno != EAGAIN || ae_now() >= end) {
            close(lock);
            return -1;
        }
        usleep(20000);
    }
    return lock;
}

/* Closing alone would leave the lock with a child that was forked meanwhile. */
void ae_cache_unlock(int lock) {
    if (lock < 0)
        return;
    fcntl(lock, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
    close(lock);
}
