/* An in-order command queue on one device, with its buffers, copies and launches. One thread uses a queue. */
#ifndef AE_DEVICE_QUEUE_H
#define AE_DEVICE_QUEUE_H

#include "device/device.h"
#include "device/profile.h"

typedef struct {
    ae_device *device;
    cl_command_queue commands;
    cl_command_queue transfers; /* for uploads that overtake the commands */
    ae_profile *profile;        /* NULL unless profiling */
} ae_queue;

bool ae_queue_open(ae_queue *queue, ae_device *device, bool profile, ae_error *error);
void ae_queue_close(ae_queue *queue);
bool ae_queue_finish(ae_queue *queue, ae_error *error);

/* A zeroed buffer. `what` names it in the message if the device cannot hold it. */
cl_mem ae_buffer_create(ae_queue *queue, size_t bytes, const char *what, ae_error *error);
/* A buffer that holds a copy of `host`. */
cl_mem ae_buffer_upload(ae_queue *queue, const void *host, size_t bytes, const char *what, ae_error *error);

/* Queues the zeroing of a buffer's first words. */
bool ae_buffer_zero(ae_queue *queue, cl_mem buffer, size_t words, ae_error *error);
void ae_buffer_destroy(cl_mem buffer);

/* Rows that are padded on the device and dense on the host. All but `rows` are in bytes. */
typedef struct {
    cl_mem buffer;
    size_t offset, pitch, width, rows;
} ae_region;

static inline ae_region ae_byte_range(cl_mem buffer, size_t offset, size_t bytes) {
    return (ae_region){buffer, offset, bytes, bytes, 1};
}

/* Both return when the copy is done. */
bool ae_region_write(ae_queue *queue, ae_region region, const void *host, ae_error *error);
bool ae_region_read(ae_queue *queue, ae_region region, void *host, ae_error *error);

/* These only queue the copy of a buffer's bytes. `host` must stay as it is until the queue has finished. */
bool ae_buffer_queue_write(ae_queue *queue, cl_mem buffer, size_t offset, size_t bytes, const void *host,
                           ae_error *error);
bool ae_buffer_queue_read(ae_queue *queue, cl_mem buffer, size_t offset, size_t bytes, void *host,
                          ae_error *error);

/* Fills the start of a buffer that no queued command uses, while those commands run. */
bool ae_buffer_write_ahead(ae_queue *queue, cl_mem buffer, const void *host, size_t bytes, ae_error *error);

/* A kernel with a fixed group size, because PoCL compiles again for each size that it sees. */
typedef struct {
    cl_kernel handle;
    size_t group;
} ae_kernel;

/* Halves `group` until the device accepts it. */
bool ae_kernel_create(ae_kernel *kernel, ae_queue *queue, cl_program program, const char *name, size_t group,
                      ae_error *error);
void ae_kernel_destroy(ae_kernel *kernel);

typedef struct {
    size_t size;
    const void *value;
} ae_argument;

#define AE_ARGUMENT(variable) ((ae_argument){sizeof(variable), &(variable)})
#define AE_BUFFER(variable) ((ae_argument){sizeof(cl_mem), &(variable)})

/* Sets `count` arguments, from argument `first` on. They stay set for later launches. */
bool ae_kernel_bind(const ae_kernel *kernel, cl_uint first, const ae_argument *arguments, size_t count,
                    ae_error *error);

/* Runs at least `items` work items, in whole groups. `label` names the launch in a profile. */
bool ae_launch(ae_queue *queue, const ae_kernel *kernel, size_t items, const char *label, ae_error *error);

#endif
