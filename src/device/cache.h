/* The disk cache of compiled programs, in $XDG_CACHE_HOME/aetrain or ~/.cache/aetrain. It only saves time,
 * so nothing here fails: an entry that is missing, damaged or unwritable is a miss. */
#ifndef AE_DEVICE_CACHE_H
#define AE_DEVICE_CACHE_H

#include <stddef.h>

/* The bytes stored under `key`, to be freed, or NULL. */
unsigned char *ae_cache_load(const char *key, size_t *size);

void ae_cache_store(const char *key, const unsigned char *bytes, size_t size);

/* Lets one process at a time make the entry of `key`. It waits for the holder, but only for so long, since
 * that one may have been stopped. Returns what ae_cache_unlock takes, which is negative without a lock. */
int ae_cache_lock(const char *key, double most_seconds);
void ae_cache_unlock(int lock);

#endif
