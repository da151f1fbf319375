#include "device/sm_90a.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

#define PLAIN_TARGET ".target sm_90"
#define EARLY_EXIT "exit; //before sm_90a"

static void blank_out(char *text, const char *mark) {
    while (text && (text = strstr(text, mark)))
        memset(text, ' ', strlen(mark));
}

char *ae_sm_90a_edit(const char *ptx, ae_error *error) {
    const char *target = strstr(ptx, PLAIN_TARGET), *rest = target ? target + strlen(PLAIN_TARGET) : NULL;
    if (!rest || isalnum((unsigned char)*rest)) {
        ae_error_set(error, AE_DEVICE, "the driver's binary is not PTX text for sm_90");
        return NULL;
    }
    /* The variable lets a test have the driver refuse the text. */
    const char *wish = getenv("AETRAIN_PTX_TARGET");
    char *edited =
        ae_format(error, "%.*s.target %s%s", (int)(target - ptx), ptx, wish ? wish : "sm_90a", rest);
    blank_out(edited, AE_SM_90A_MARK);
    blank_out(edited, EARLY_EXIT);
    return edited;
}

static char *text_of(cl_program program, ae_error *error) {
    size_t size;
    char *text = AE_CL(error, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL)
                     ? ae_alloc(size + 1, 1, error)
                     : NULL;
    if (text && AE_CL(error, clGetProgramInfo, program, CL_PROGRAM_BINARIES, sizeof text, &text, NULL))
        return text;
    free(text);
    return NULL;
}

cl_program ae_sm_90a_rebuild(const ae_device *device, cl_program program, ae_error *error) {
    char *plain = text_of(program, error), *edited = plain ? ae_sm_90a_edit(plain, error) : NULL;
    clReleaseProgram(program);
    program = NULL;
    if (edited) {
        const size_t size = strlen(edited) + 1;
        cl_int status;
        program = clCreateProgramWithBinary(device->context, 1, &device->info.id, &size,
                                            (const unsigned char **)&edited, NULL, &status);
        if (ae_cl_ok(status, "clCreateProgramWithBinary", error) &&
            !AE_CL(error, clBuildProgram, program, 1, &device->info.id, "", NULL, NULL)) {
            clReleaseProgram(program);
            program = NULL;
        }
    }
    free(plain);
    free(edited);
    return program;
}
