#include "device/program.h"

#include <string.h>

#include "base/embedded.h"
#include "base/file.h"
#include "base/memory.h"
#include "device/cache.h"
#include "device/sm_90a.h"

typedef struct {
    const ae_device_info *device;
    const char *const *files;
    const char *options;
} recipe;

/* The opening comment makes the source a complete cache key: all that decides the binary is in it. */
static bool write_source(FILE *stream, const void *content, ae_error *error) {
    const recipe *build = content;
    fprintf(stream, "// %s | %s | %s | %s\n", build->device->platform, build->device->name,
            build->device->driver, build->options);
    for (const char *const *file = build->files; *file; file++) {
        const char *text = ae_embedded(*file);
        if (!text)
            return ae_fail(error, AE_DEVICE, "the kernel source %s is not part of this build", *file);
        fprintf(stream, "#line 1 \"%s\"\n%s\n", *file, text);
    }
    return true;
}

static void explain_build_failure(const ae_device *device, cl_program program, ae_error *error) {
    size_t size = 0;
    if (clGetProgramBuildInfo(program, device->info.id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size) != CL_SUCCESS)
        return;
    char *log = calloc(size + 1, 1);
    if (log &&
        clGetProgramBuildInfo(program, device->info.id, CL_PROGRAM_BUILD_LOG, size, log, NULL) == CL_SUCCESS)
        ae_error_set(error, AE_DEVICE, "the kernels did not compile on %s:\n%s", device->info.name, log);
    free(log);
}

static cl_program compile(const ae_device *device, const char *source, const char *options, ae_error *error) {
    cl_int status;
    cl_program program = clCreateProgramWithSource(device->context, 1, &source, NULL, &status);
    if (!ae_cl_ok(status, "clCreateProgramWithSource", error))
        return NULL;
    if (!AE_CL(error, clBuildProgram, program, 1, &device->info.id, options, NULL, NULL)) {
        explain_build_failure(device, program, error);
        clReleaseProgram(program);
        return NULL;
    }
    return strstr(source, AE_SM_90A_MARK) ? ae_sm_90a_rebuild(device, program, error) : program;
}

static cl_program load_cached(const ae_device *device, const char *source, const char *options) {
    size_t size;
    unsigned char *binary = ae_cache_load(source, &size);
    if (!binary)
        return NULL;
    cl_program program = clCreateProgramWithBinary(device->context, 1, &device->info.id, &size,
                                                   (const unsigned char **)&binary, NULL, NULL);
    free(binary);
    if (program && clBuildProgram(program, 1, &device->info.id, options, NULL, NULL) != CL_SUCCESS) {
        clReleaseProgram(program);
        return NULL;
    }
    return program;
}

static void store_cached(cl_program program, const char *source) {
    size_t size = 0;
    if (clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) != CL_SUCCESS || !size)
        return;
    unsigned char *binary = malloc(size);
    if (binary && clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) == CL_SUCCESS)
        ae_cache_store(source, binary, size);
    free(binary);
}

/* Takes over `*source` if it adds a program to the device. */
static cl_program find_or_build(ae_device *device, char **source, const char *options, ae_error *error) {
    for (const ae_built_program *built = device->programs; built; built = built->next)
        if (strcmp(built->source, *source) == 0)
            return built->program;

    ae_built_program *built = ae_alloc(1, sizeof *built, error);
    if (!built)
        return NULL;
    cl_program program = load_cached(device, *source, options);
    if (!program && (program = compile(device, *source, options, error)))
        store_cached(program, *source);
    if (!program) {
        free(built);
        return NULL;
    }
    *built = (ae_built_program){*source, program, device->programs};
    device->programs = built;
    *source = NULL;
    return program;
}

cl_program ae_program_get(ae_device *device, const char *const *files, const char *options, ae_error *error) {
    char *source = ae_write_string(write_source, &(recipe){&device->info, files, options}, NULL, error);
    if (!source)
        return NULL;
    pthread_mutex_lock(&device->lock);
    cl_program program = find_or_build(device, &source, options, error);
    pthread_mutex_unlock(&device->lock);
    free(source);
    return program;
}
