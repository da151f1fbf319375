#include "device/queue.h"

#include <sys/mman.h>

#include "base/memory.h"

bool ae_queue_open(ae_queue *queue, ae_device *device, bool profile, ae_error *error) {
    cl_int status;
    *queue = (ae_queue){.device = device};
    queue->commands = clCreateCommandQueue(device->context, device->info.id,
                                           profile ? CL_QUEUE_PROFILING_ENABLE : 0, &status);
    if (status == CL_SUCCESS)
        queue->transfers = clCreateCommandQueue(device->context, device->info.id, 0, &status);
    return ae_cl_ok(status, "clCreateCommandQueue", error) &&
           (!profile || (queue->profile = ae_profile_create(error)));
}

void ae_queue_close(ae_queue *queue) {
    if (queue->commands) {
        clFinish(queue->commands);
        clReleaseCommandQueue(queue->commands);
    }
    if (queue->transfers)
        clReleaseCommandQueue(queue->transfers);
    ae_profile_destroy(queue->profile);
    *queue = (ae_queue){0};
}

bool ae_queue_finish(ae_queue *queue, ae_error *error) {
    return AE_CL(error, clFinish, queue->commands) &&
           (!queue->profile || ae_profile_collect(queue->profile, error));
}

/* A product walks over more pages than a CPU's TLB holds. Linux may give huge pages only to those who ask. */
static bool advise_huge_pages(ae_queue *queue, cl_mem buffer, size_t bytes, ae_error *error) {
    enum { HUGE_PAGE = 2 << 20 };
    if (queue->device->info.kind != AE_DEVICE_CPU || bytes < 2 * HUGE_PAGE)
        return true;
    cl_int status;
    char *start = clEnqueueMapBuffer(queue->commands, buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0,
                                     bytes, 0, NULL, NULL, &status);
    if (!ae_cl_ok(status, "clEnqueueMapBuffer", error))
        return false;
    const size_t skipped = ae_round_up((uintptr_t)start, HUGE_PAGE) - (uintptr_t)start;
    (void)madvise(start + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return AE_CL(error, clEnqueueUnmapMemObject, queue->commands, buffer, start, 0, NULL, NULL);
}

cl_mem ae_buffer_create(ae_queue *queue, size_t bytes, const char *what, ae_error *error) {
    const ae_device_info *info = &queue->device->info;
    if (bytes > info->largest_buffer) {
        ae_error_set(error, AE_DEVICE, "%s need %zu bytes, and the largest buffer that %s allows has %llu",
                     what, bytes, info->name, (unsigned long long)info->largest_buffer);
        return NULL;
    }
    bytes = ae_round_up(ae_max(bytes, 1), sizeof(cl_uint));
    cl_int status;
    cl_mem buffer = clCreateBuffer(queue->device->context, CL_MEM_READ_WRITE, bytes, NULL, &status);
    if (ae_cl_ok(status, "clCreateBuffer", error) && advise_huge_pages(queue, buffer, bytes, error) &&
        ae_buffer_zero(queue, buffer, bytes / sizeof(cl_uint), error))
        return buffer;
    ae_buffer_destroy(buffer);
    ae_error_prefix(error, "%s need %zu bytes of the device's %llu: ", what, bytes,
                    (unsigned long long)info->memory);
    return NULL;
}

cl_mem ae_buffer_upload(ae_queue *queue, const void *host, size_t bytes, const char *what, ae_error *error) {
    cl_mem buffer = ae_buffer_create(queue, bytes, what, error);
    if (!buffer || ae_region_write(queue, ae_byte_range(buffer, 0, bytes), host, error))
        return buffer;
    ae_buffer_destroy(buffer);
    return NULL;
}

bool ae_buffer_zero(ae_queue *queue, cl_mem buffer, size_t words, ae_error *error) {
    static const cl_uint ZERO;
    return AE_CL(error, clEnqueueFillBuffer, queue->commands, buffer, &ZERO, sizeof ZERO, 0,
                 words * sizeof ZERO, 0, NULL, NULL);
}

void ae_buffer_destroy(cl_mem buffer) {
    if (buffer)
        clReleaseMemObject(buffer);
}

static const size_t HOST_ORIGIN[3] = {0, 0, 0};

static bool is_dense(ae_region region) {
    return region.rows == 1 || region.pitch == region.width;
}

bool ae_region_write(ae_queue *queue, ae_region region, const void *host, ae_error *error) {
    if (is_dense(region))
        return AE_CL(error, clEnqueueWriteBuffer, queue->commands, region.buffer, CL_TRUE, region.offset,
                     region.width * region.rows, host, 0, NULL, NULL);
    const size_t origin[3] = {region.offset, 0, 0}, extent[3] = {region.width, region.rows, 1};
    return AE_CL(error, clEnqueueWriteBufferRect, queue->commands, region.buffer, CL_TRUE, origin,
                 HOST_ORIGIN, extent, region.pitch, 0, region.width, 0, host, 0, NULL, NULL);
}

bool ae_buffer_queue_write(ae_queue *queue, cl_mem buffer, size_t offset, size_t bytes, const void *host,
                           ae_error *error) {
    return AE_CL(error, clEnqueueWriteBuffer, queue->commands, buffer, CL_FALSE, offset, bytes, host, 0, NULL,
                 NULL);
}

bool ae_buffer_queue_read(ae_queue *queue, cl_mem buffer, size_t offset, size_t bytes, void *host,
                          ae_error *error) {
    return AE_CL(error, clEnqueueReadBuffer, queue->commands, buffer, CL_FALSE, offset, bytes, host, 0, NULL,
                 NULL);
}

bool ae_buffer_write_ahead(ae_queue *queue, cl_mem buffer, const void *host, size_t bytes, ae_error *error) {
    return AE_CL(error, clEnqueueWriteBuffer, queue->transfers, buffer, CL_TRUE, 0, bytes, host, 0, NULL,
                 NULL) &&
           AE_CL(error, clFinish, queue->transfers);
}

bool ae_region_read(ae_queue *queue, ae_region region, void *host, ae_error *error) {
    if (is_dense(region))
        return AE_CL(error, clEnqueueReadBuffer, queue->commands, region.buffer, CL_TRUE, region.offset,
                     region.width * region.rows, host, 0, NULL, NULL);
    const size_t origin[3] = {region.offset, 0, 0}, extent[3] = {region.width, region.rows, 1};
    return AE_CL(error, clEnqueueReadBufferRect, queue->commands, region.buffer, CL_TRUE, origin, HOST_ORIGIN,
                 extent, region.pitch, 0, region.width, 0, host, 0, NULL, NULL);
}

bool ae_kernel_create(ae_kernel *kernel, ae_queue *queue, cl_program program, const char *name, size_t group,
                      ae_error *error) {
    cl_device_id device = queue->device->info.id;
    cl_int status;
    size_t kernel_limit, axis_limits[16];
    *kernel = (ae_kernel){clCreateKernel(program, name, &status), group};
    if (!(ae_cl_ok(status, "clCreateKernel", error) &&
          AE_CL(error, clGetKernelWorkGroupInfo, kernel->handle, device, CL_KERNEL_WORK_GROUP_SIZE,
                sizeof kernel_limit, &kernel_limit, NULL) &&
          AE_CL(error, clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof axis_limits,
                axis_limits, NULL)))
        return ae_fail_within(error, "kernel %s: ", name);
    while (kernel->group > 1 && kernel->group > ae_min(kernel_limit, axis_limits[0]))
        kernel->group /= 2;
    return true;
}

void ae_kernel_destroy(ae_kernel *kernel) {
    if (kernel->handle)
        clReleaseKernel(kernel->handle);
    kernel->handle = NULL;
}

bool ae_kernel_bind(const ae_kernel *kernel, cl_uint first, const ae_argument *arguments, size_t count,
                    ae_error *error) {
    for (cl_uint i = 0; i < count; i++)
        if (!AE_CL(error, clSetKernelArg, kernel->handle, first + i, arguments[i].size, arguments[i].value))
            return ae_fail_within(error, "argument %u: ", first + i);
    return true;
}

bool ae_launch(ae_queue *queue, const ae_kernel *kernel, size_t items, const char *label, ae_error *error) {
    const size_t global = ae_round_up(items, kernel->group);
    /* Kernels count their items in 32 bits, which is also all that some devices can address. */
    if (global > UINT32_MAX)
        return ae_fail(error, AE_DEVICE, "%s needs %zu work items, more than one launch can have", label,
                       items);
    cl_event event = NULL;
    if (!AE_CL(error, clEnqueueNDRangeKernel, queue->commands, kernel->handle, 1, NULL, &global,
               &kernel->group, 0, NULL, queue->profile ? &event : NULL))
        return ae_fail_within(error, "%s: ", label);
    return !event || ae_profile_add(queue->profile, label, NULL, event, error);
}
