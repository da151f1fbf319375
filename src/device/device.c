#include "device/device.h"

#include "base/memory.h"

static pthread_mutex_t open_lock = PTHREAD_MUTEX_INITIALIZER;
static ae_device *open_devices;

static ae_device *create(const ae_device_info *info, ae_error *error) {
    ae_device *device = ae_alloc(1, sizeof *device, error);
    if (!device)
        return NULL;
    cl_int status;
    device->info = *info;
    device->context = clCreateContext(NULL, 1, &info->id, NULL, NULL, &status);
    if (!ae_cl_ok(status, "clCreateContext", error)) {
        free(device);
        return NULL;
    }
    pthread_mutex_init(&device->lock, NULL);
    device->next = open_devices;
    open_devices = device;
    return device;
}

ae_device *ae_device_open(const ae_device_info *info, ae_error *error) {
    pthread_mutex_lock(&open_lock);
    ae_device *device = open_devices;
    while (device && device->info.id != info->id)
        device = device->next;
    if (!device)
        device = create(info, error);
    pthread_mutex_unlock(&open_lock);
    return device;
}

static void release_programs(ae_built_program *programs) {
    while (programs) {
        ae_built_program *next = programs->next;
        if (programs->program)
            clReleaseProgram(programs->program);
        pthread_mutex_destroy(&programs->lock);
        free(programs->source);
        free(programs);
        programs = next;
    }
}

void ae_device_close_all(void) {
    pthread_mutex_lock(&open_lock);
    while (open_devices) {
        ae_device *device = open_devices;
        open_devices = device->next;
        release_programs(device->programs);
        clReleaseContext(device->context);
        pthread_mutex_destroy(&device->lock);
        free(device);
    }
    pthread_mutex_unlock(&open_lock);
}
