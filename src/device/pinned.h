/* Page-locked host memory, from which a GPU copies at the speed of its bus. OpenCL has no word for it, but
 * drivers give it for a mapped buffer that they are asked to keep on the host. */
#ifndef AE_DEVICE_PINNED_H
#define AE_DEVICE_PINNED_H

#include "device/queue.h"

/* Zeroed means "none". */
typedef struct {
    void *bytes;
    cl_mem buffer; /* NULL if the memory is ordinary */
} ae_pinned_memory;

/* Zeroed memory, which is ordinary unless `pin` is set and the driver can spare it. Pinning takes time. */
bool ae_pinned_create(ae_pinned_memory *memory, ae_queue *queue, size_t size, bool pin, ae_error *error);
void ae_pinned_release(ae_pinned_memory *memory, ae_queue *queue);

#endif
