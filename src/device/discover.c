#include "device/discover.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/resources.h"
#include "device/cpu_threads.h"

#include <CL/cl_ext.h>

#define DEVICE_INFO(name, value) AE_CL(error, clGetDeviceInfo, id, name, sizeof(value), &(value), NULL)

const char *ae_device_kind_name(ae_device_kind kind) {
    return kind == AE_DEVICE_CPU ? "cpu" : kind == AE_DEVICE_GPU ? "gpu" : "other";
}

ae_runtime ae_runtime_of(const char *platform) {
    return strcmp(platform, "Portable Computing Language") == 0 ? AE_RUNTIME_POCL
           : strcmp(platform, "Intel(R) OpenCL") == 0           ? AE_RUNTIME_INTEL
           : strcmp(platform, "rusticl") == 0                   ? AE_RUNTIME_RUSTICL
                                                                : AE_RUNTIME_OTHER;
}

/* The text is "OpenCL C MAJOR.MINOR", and then the maker's own words. */
bool ae_has_opencl_c_1_2(const char *version) {
    char *rest;
    const unsigned long major = strtoul(version + strcspn(version, "0123456789"), &rest, 10);
    return major > 1 || (major == 1 && *rest == '.' && strtoul(rest + 1, NULL, 10) >= 2);
}

static bool compiles_opencl_c_1_2(cl_device_id id) {
    ae_error ignored, *error = &ignored;
    cl_bool has_compiler;
    char version[1024];
    return DEVICE_INFO(CL_DEVICE_COMPILER_AVAILABLE, has_compiler) && has_compiler &&
           DEVICE_INFO(CL_DEVICE_OPENCL_C_VERSION, version) && ae_has_opencl_c_1_2(version);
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
    info->runtime = ae_runtime_of(info->platform);
    info->too_old = !compiles_opencl_c_1_2(id);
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

/* A runtime has more threads than that if it is not PoCL, or if the program had already started it. */
static void limit_compute_units(ae_device_info *info) {
    if (info->kind == AE_DEVICE_CPU && !(info->runtime == AE_RUNTIME_POCL && ae_pocl_threads_are_chosen()))
        info->compute_units = (cl_uint)ae_min(info->compute_units, ae_processor_count());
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
    static bool started;
    cl_platform_id platforms[AE_MAX_DEVICES];
    cl_uint count = 0;
    ae_error reason = {AE_DEVICE, "no OpenCL driver is registered"};
    list->count = 0;
    if (!ae_check_drivers(error))
        return false;
    drivers_process = getpid();

    pthread_mutex_lock(&lock);
    const bool limited = !started && ae_pocl_threads_limit();
    started = true;
    const cl_int status = clGetPlatformIDs(AE_MAX_DEVICES, platforms, &count);
    if (status != CL_PLATFORM_NOT_FOUND_KHR && ae_cl_ok(status, "clGetPlatformIDs", &reason))
        for (size_t i = 0; i < ae_min(count, AE_MAX_DEVICES); i++)
            add_platform(list, platforms[i], &reason);
    if (limited)
        ae_pocl_threads_restore();
    for (size_t i = 0; i < list->count; i++) {
        list->devices[i].index = i;
        limit_compute_units(&list->devices[i]);
    }
    pthread_mutex_unlock(&lock);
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

static bool matches(const ae_device_info *info, size_t index, const char *select) {
    if (select[strspn(select, "0123456789")] == '\0' && strlen(select) <= 2)
        return *select && strtoul(select, NULL, 10) == index;
    if (strcasecmp(select, "cpu") == 0 || strcasecmp(select, "gpu") == 0)
        return strcasecmp(select, ae_device_kind_name(info->kind)) == 0;
    return strcasecmp(select, "auto") == 0 || strcasestr(info->name, select) ||
           strcasestr(info->platform, select);
}

/* Higher is better. A card with its own memory beats a GPU built into the processor. Several runtimes may
 * offer the same CPU, and all ranks should take the same one. */
static int preference(const ae_device_info *info) {
    enum { TOO_OLD = AE_RUNTIME_RUSTICL - 1, BUILT_IN = AE_RUNTIME_POCL + 1, CARD };
    if (info->too_old)
        return TOO_OLD;
    if (info->kind == AE_DEVICE_GPU)
        return info->shares_host_memory ? BUILT_IN : CARD;
    return info->kind == AE_DEVICE_CPU ? info->runtime : AE_RUNTIME_OTHER;
}

const ae_device_info *ae_choose_device(const ae_device_list *list, const char *select, size_t turn,
                                       ae_error *error) {
    const ae_device_info *equals[AE_MAX_DEVICES];
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
        const ae_device_info *info = &list->devices[i];
        if (!matches(info, i, select) || (count && preference(info) < preference(equals[0])))
            continue;
        count = count && preference(info) > preference(equals[0]) ? 0 : count;
        equals[count++] = info;
    }
    if (count && !equals[0]->too_old)
        return equals[turn % count];
    if (count) {
        ae_error_set(
            error, AE_DEVICE,
            "%s cannot be used, since its driver (%s) does not compile OpenCL C 1.2. Install a newer "
            "driver, or PoCL to use the CPU (apt install pocl-opencl-icd)",
            equals[0]->name, equals[0]->platform);
        return NULL;
    }
    const char *advice = ae_hidden_gpu_advice(list);
    ae_error_set(error, AE_BAD_INPUT, "no device matches '%s'; `aetrain devices` lists them.%s%s", select,
                 advice ? "\n" : "", advice ? advice : "");
    return NULL;
}
