/* zlib's CRC-32. One thread takes a millisecond for each megabyte, so large arrays get several. */
#ifndef AE_BASE_CHECKSUM_H
#define AE_BASE_CHECKSUM_H

#include <stddef.h>
#include <stdint.h>

/* Continues `sum`, which starts as 0. */
uint32_t ae_crc32(uint32_t sum, const void *bytes, size_t size);

#endif
