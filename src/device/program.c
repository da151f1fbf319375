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

/* Takes over `*source` if it adds an entry to the device. */
static ae_built_program *find_or_add(ae_device *device, char **source, ae_error *error) {
    pthread_mutex_lock(&device->lock);
    ae_built_program *built = device->programs;
    while (built && strcmp(built->source, *source) != 0)
        built = built->next;
    if (!built && (built = ae_alloc(1, sizeof *built, error))) {
        *built = (ae_built_program){*source, PTHREAD_MUTEX_INITIALIZER, NULL, device->programs};
        device->programs = built;
        *source = NULL;
    }
    pthread_mutex_unlock(&device->lock);
    return built;
}

static cl_program compile_and_store(const ae_device *device, const char *source, const char *options,
                                    ae_error *error) {
    cl_program program = compile(device, source, options, error);
    if (program)
        store_cached(program, source);
    return program;
}

/* Of several processes that want a program at once, as ranks do, one compiles it and the others load it. */
static cl_program compile_in_turn(const ae_device *device, const char *source, const char *options,
                                  ae_error *error) {
    enum { MOST_SECONDS = 60 };
    const int lock = ae_cache_lock(source, MOST_SECONDS);
    cl_program program = load_cached(device, source, options);
    if (!program)
        program = compile_and_store(device, source, options, error);
    ae_cache_unlock(lock);
    return program;
}

static cl_program load_or_compile(const ae_device *device, const char *source, const char *options,
                                  bool apart, ae_error *error) {
    cl_program program = load_cached(device, source, options);
    if (program || !apart)
        return program ? program : compile_in_turn(device, source, options, error);
    ae_compiler_process_run(&device->info, source, options);
    if (!(program = load_cached(device, source, options)))
        ae_error_set(error, AE_DEVICE, "no other process has compiled the kernels");
    return program;
}

bool ae_program_serve(const ae_compile_request *request, ae_error *error) {
    enum { MOST_SOURCE_BYTES = 1 << 24 };
    ae_device_list list;
    size_t size;
    char *source = ae_read_file(request->source_path, MOST_SOURCE_BYTES, &size, error);
    const ae_device_info *info =
        source && ae_discover(&list, error) ? ae_choose_device(&list, request->device, 0, error) : NULL;
    const ae_device *device = info ? ae_device_open(info, error) : NULL;
    cl_program program = device ? compile_and_store(device, source, request->options, error) : NULL;
    if (program)
        clReleaseProgram(program);
    free(source);
    return program != NULL;
}

cl_program ae_program_get(ae_device *device, const char *const *files, const char *options, bool apart,
                          ae_error *error) {
    char *source = ae_write_string(write_source, &(recipe){&device->info, files, options}, NULL, error);
    ae_built_program *built = source ? find_or_add(device, &source, error) : NULL;
    free(source);
    if (!built)
        return NULL;
    pthread_mutex_lock(&built->lock);
    if (!built->program)
        built->program = load_or_compile(device, built->source, options, apart, error);
    cl_program program = built->program;
    pthread_mutex_unlock(&built->lock);
    return program;
}
