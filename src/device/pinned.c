#include "device/pinned.h"

#include <string.h>

#include "base/memory.h"

bool ae_pinned_create(ae_pinned_memory *memory, ae_queue *queue, size_t size, bool pin, ae_error *error) {
    cl_mem buffer =
        pin ? clCreateBuffer(queue->device->context, CL_MEM_ALLOC_HOST_PTR, size, NULL, NULL) : NULL;
    void *bytes = buffer ? clEnqueueMapBuffer(queue->transfers, buffer, CL_TRUE,
                                              CL_MAP_WRITE_INVALIDATE_REGION, 0, size, 0, NULL, NULL, NULL)
                         : NULL;
    if (bytes) {
        *memory = (ae_pinned_memory){memset(bytes, 0, size), buffer};
        return true;
    }
    ae_buffer_destroy(buffer);
    *memory = (ae_pinned_memory){ae_alloc(size, 1, error), NULL};
    return memory->bytes != NULL;
}

void ae_pinned_release(ae_pinned_memory *memory, ae_queue *queue) {
    if (memory->buffer) {
        clEnqueueUnmapMemObject(queue->transfers, memory->buffer, memory->bytes, 0, NULL, NULL);
        clFinish(queue->transfers);
        ae_buffer_destroy(memory->buffer);
    } else {
        free(memory->bytes);
    }
    *memory = (ae_pinned_memory){0};
}
