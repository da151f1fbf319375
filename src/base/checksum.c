#include "base/checksum.h"

#include <zlib.h>

#include "base/memory.h"
#include "base/worker.h"

/* A round bounds the parts, so that a disk under a mapped file still reads nearly in order. */
enum { LEAST_PART_BYTES = 1 << 19, ROUND_BYTES = 1 << 26 };

typedef struct {
    const unsigned char *bytes;
    size_t size;
    uLong sum;
} part;

static void sum_part(void *user) {
    part *own = user;
    own->sum = crc32_z(0, own->bytes, own->size);
}

static uint32_t add_round(uLong sum, const unsigned char *bytes, size_t size) {
    part parts[AE_MOST_TOGETHER];
    const size_t count = ae_min(ae_min(size / LEAST_PART_BYTES, AE_MOST_TOGETHER), ae_processor_count());
    if (count < 2)
        return (uint32_t)crc32_z(sum, bytes, size);
    for (size_t i = 0; i < count; i++)
        parts[i] = (part){bytes + size * i / count, size * (i + 1) / count - size * i / count, 0};
    ae_run_together(sum_part, parts, sizeof *parts, count);
    for (size_t i = 0; i < count; i++)
        sum = crc32_combine(sum, parts[i].sum, (z_off_t)parts[i].size);
    return (uint32_t)sum;
}

uint32_t ae_crc32(uint32_t sum, const void *bytes, size_t size) {
    for (size_t done = 0; done < size; done += ROUND_BYTES)
        sum = add_round(sum, (const unsigned char *)bytes + done, ae_min(size - done, ROUND_BYTES));
    return sum;
}
