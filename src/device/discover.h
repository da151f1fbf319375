/* Finding OpenCL devices across all platforms, and choosing one. */
#ifndef AE_DEVICE_DISCOVER_H
#define AE_DEVICE_DISCOVER_H

#include "device/status.h"

enum { AE_MAX_DEVICES = 64 };

typedef enum { AE_DEVICE_CPU, AE_DEVICE_GPU, AE_DEVICE_OTHER } ae_device_kind;

/* The OpenCL runtimes that need telling apart, in rising order of preference for a CPU. */
typedef enum { AE_RUNTIME_RUSTICL = -1, AE_RUNTIME_OTHER, AE_RUNTIME_INTEL, AE_RUNTIME_POCL } ae_runtime;

typedef struct {
    cl_device_id id;
    size_t index; /* in the list */
    ae_device_kind kind;
    char name[256], platform[256], driver[256];
    ae_runtime runtime;
    bool too_old;              /* it does not compile OpenCL C 1.2, and so cannot be used */
    cl_uint compute_units;     /* of a CPU, only those that this process may use */
    cl_uint vector_width;      /* floats in a register: 16 for AVX-512, 8 for AVX2, 1 on GPUs */
    cl_uint nvidia_capability; /* 90 for compute capability 9.0; 0 for other makers */
    cl_bool shares_host_memory;
    /* One work group can wait for another's stores within a launch. OpenCL 1.2 does not promise that. */
    bool groups_can_wait;
    cl_ulong memory, largest_buffer, local_memory; /* bytes */
    size_t largest_group;                          /* work items */
} ae_device_info;

/* Those of NVIDIA's that multiply in tf32 and bf16, and that inline PTX can reach. */
static inline bool ae_has_tensor_cores(const ae_device_info *info) {
    return info->nvidia_capability >= 80;
}

typedef struct {
    ae_device_info devices[AE_MAX_DEVICES];
    size_t count;
} ae_device_list;

/* True in the child of a process that had used OpenCL. The drivers' threads are gone there, and a call would
 * hang. */
bool ae_drivers_are_lost(void);

/* Fails with advice in such a child. */
bool ae_check_drivers(ae_error *error);

/* Fails with advice if there is no device at all. */
bool ae_discover(ae_device_list *list, ae_error *error);

/* `select` is auto, cpu, gpu, an index into the list, or part of a name. Devices that suit it equally are
 * dealt out by `turn`. One that is too old is passed over, and is named if no other suits. */
const ae_device_info *ae_choose_device(const ae_device_list *list, const char *select, size_t turn,
                                       ae_error *error);

/* What to do if an NVIDIA driver is installed and the list lacks its GPUs. Otherwise NULL. */
const char *ae_hidden_gpu_advice(const ae_device_list *list);

const char *ae_device_kind_name(ae_device_kind kind);

/* These read CL_PLATFORM_NAME and CL_DEVICE_OPENCL_C_VERSION. */
ae_runtime ae_runtime_of(const char *platform);
bool ae_has_opencl_c_1_2(const char *version);

#endif
