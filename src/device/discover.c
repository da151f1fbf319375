#include "device/discover.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

#include <CL/cl_ext.h>

#define DEVICE_INFO(name, value) AE_CL(error, clGetDeviceInfo, id, name, sizeof(value), &(value), NULL)

const char *ae_device_kind_name(ae_device_kind kind) {
    return kind == AE_DEVICE_CPU ? "cpu" : kind == AE_DEVICE_GPU ? "gpu" : "other";
}

static bool describe(cl_platform_id platform, cl_device_id id, ae_device_info *info, ae_error *error) {
    enum { NVIDIA = 0x10de };
    cl_device_type type;
    cl_uint vendor, major = 0, minor = 0;
    *info = (ae_device_info){.id = id};
    if (!(AE_CL(error, clGetPlatformInfo, platform, CL_PLATFORM_NAME, sizeof info->platform, info->platform,
                NULL) &&
          DEVICE_INFO(CL_DEVICE_TYPE, type) && DEVICE_INFO(CL_DEVICE_VENDOR_ID, vendor) &&
          DEVICE_INFO(CL_DEVICE_NAME, info->name) && DEVICE_INFO(CL_DRIVER_VERSION, info->driver) &&
          DEVICE_INFO(CL_DEVICE_MAX_COMPUTE_UNITS, info->compute_units) &&
          DEVICE_INFO(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, info->vector_width) &&
          DEVICE_INFO(CL_DEVICE_HOST_UNIFIED_MEMORY, info->shares_host_memory) &&
          DEVICE_INFO(CL_DEVICE_GLOBAL_MEM_SIZE, info->memory) &&
          DEVICE_INFO(CL_DEVICE_LOCAL_MEM_SIZE, info->local_memory) &&
          DEVICE_INFO(CL_DEVICE_MAX_WORK_GROUP_SIZE, info->largest_group) &&
          DEVICE_INFO(CL_DEVICE_MAX_MEM_ALLOC_SIZE, info->largest_buffer)))
        return false;
    /* Only NVIDIA's own driver answers these, and only it compiles inline PTX. */
    if (vendor == NVIDIA && strstr(info->platform, "NVIDIA") &&
        !(DEVICE_INFO(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, major) &&
          DEVICE_INFO(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, minor)))
        return false;
    /* The variable lets one card run the kernels of older ones, and of other makers'. */
    const char *wish = getenv("AETRAIN_COMPUTE_CAPABILITY");
    info->nvidia_capability = (cl_uint)ae_min(10 * major + minor, wish ? strtoul(wish, NULL, 10) : SIZE_MAX);
    info->kind = type & CL_DEVICE_TYPE_GPU   ? AE_DEVICE_GPU
                 : type & CL_DEVICE_TYPE_CPU ? AE_DEVICE_CPU
                                             : AE_DEVICE_OTHER;
    info->groups_can_wait = info->kind == AE_DEVICE_CPU || ae_has_tensor_cores(info);
    return true;
}

/* A platform whose driver is broken must not hide the others, so its failure is kept only as a reason. */
static void add_platform(ae_device_list *list, cl_platform_id platform, ae_error *reason) {
    cl_device_id ids[AE_MAX_DEVICES];
    cl_uint count = 0;
    if (!AE_CL(reason, clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, AE_MAX_DEVICES, ids, &count))
        return;
    for (size_t i = 0; i < ae_min(count, AE_MAX_DEVICES) && list->count < AE_MAX_DEVICES; i++)
        list->count += describe(platform, ids[i], &list->devices[list->count], reason);
}

static _Atomic pid_t drivers_process;

bool ae_drivers_are_lost(void) {
    return drivers_process && drivers_process != getpid();
}

bool ae_check_drivers(ae_error *error) {
    return !ae_drivers_are_lost() || ae_fail(error, AE_DEVICE,
                                             "OpenCL cannot be used after fork, since the parent had used "
                                             "it; fork before the first call, or "
                                             "start a new process (in Python, with the 'spawn' method)");
}

bool ae_discover(ae_device_list *list, ae_error *error) {
    /* Drivers set themselves up in the first call, and not all of them do so safely from two threads. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    cl_platform_id platforms[AE_MAX_DEVICES];
    cl_uint count = 0;
    ae_error reason = {AE_DEVICE, "no OpenCL driver is registered"};
    list->count = 0;
    if (!ae_check_drivers(error))
        return false;
    drivers_process = getpid();

    pthread_mutex_lock(&lock);
    const cl_int status = clGetPlatformIDs(AE_MAX_DEVICES, platforms, &count);
    if (status != CL_PLATFORM_NOT_FOUND_KHR && ae_cl_ok(status, "clGetPlatformIDs", &reason))
        for (size_t i = 0; i < ae_min(count, AE_MAX_DEVICES); i++)
            add_platform(list, platforms[i], &reason);
    pthread_mutex_unlock(&lock);
    for (size_t i = 0; i < list->count; i++)
        list->devices[i].index = i;
    if (list->count)
        return true;

    const char *advice = ae_hidden_gpu_advice(list);
    return ae_fail(error, AE_DEVICE, "no OpenCL device was found: %s.\n%s", reason.message,
                   advice ? advice
                          : "Install your GPU's OpenCL driver, or PoCL to use the CPU (apt install "
                            "pocl-opencl-icd).\nDrivers register in /etc/OpenCL/vendors, or in "
                            "$OCL_ICD_VENDORS if that is set. PoCL needs a writable cache folder.");
}

const char *ae_hidden_gpu_advice(const ae_device_list *list) {
    for (size_t i = 0; i < list->count; i++)
        if (list->devices[i].nvidia_capability)
            return NULL;
    void *driver = dlopen("libnvidia-opencl.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!driver)
        return NULL;
    dlclose(driver);
    return "An NVIDIA driver is installed, but OpenCL shows no NVIDIA GPU. Most often the driver is not\n"
           "registered with the OpenCL loader. To register it:\n"
           "  mkdir -p ~/.config/opencl && echo libnvidia-opencl.so.1 > ~/.config/opencl/nvidia.icd\n"
           "  export OCL_ICD_VENDORS=~/.config/opencl\n"
           "or, as root, write the same file to /etc/OpenCL/vendors.";
}

/* Higher is better, and 0 is no match. A card with its own memory beats a GPU built into the processor. */
static int preference(const ae_device_info *info, size_t index, const char *select) {
    if (select[strspn(select, "0123456789")] == '\0' && strlen(select) <= 2)
        return *select && strtoul(select, NULL, 10) == index;
    const bool kind = strcasecmp(select, "cpu") == 0 || strcasecmp(select, "gpu") == 0;
    const bool matches = kind ? strcasecmp(select, ae_device_kind_name(info->kind)) == 0
                              : strcasecmp(select, "auto") == 0 || strcasestr(info->name, select) ||
                                    strcasestr(info->platform, select);
    return !matches ? 0 : info->kind != AE_DEVICE_GPU ? 1 : info->shares_host_memory ? 2 : 3;
}

const ae_device_info *ae_choose_device(const ae_device_list *list, const char *select, size_t turn,
                                       ae_error *error) {
    const ae_device_info *equals[AE_MAX_DEVICES];
    size_t count = 0;
    int best = 1;
    for (size_t i = 0; i < list->count; i++) {
        const int score = preference(&list->devices[i], i, select);
        count = score > best ? 0 : count;
        if (score >= best) {
            best = score;
            equals[count++] = &list->devices[i];
        }
    }
    if (!count) {
        const char *advice = ae_hidden_gpu_advice(list);
        ae_error_set(error, AE_BAD_INPUT, "no device matches '%s'; `aetrain devices` lists them.%s%s", select,
                     advice ? "\n" : "", advice ? advice : "");
    }
    return count ? equals[turn % count] : NULL;
}
