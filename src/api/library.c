/* The public functions about the library as a whole. */
#include "aetrain.h"
#include "device/program.h"

const char *ae_version(void) {
    return AE_VERSION;
}

int ae_serve_as_compiler(int argc, char *const *argv) {
    ae_compile_request request;
    ae_error ignored;
    if (!ae_compiler_process_enter(argc, argv, &request))
        return 0;
    ae_program_serve(&request, &ignored);
    return 1;
}

void ae_shutdown(void) {
    if (!ae_drivers_are_lost())
        ae_device_close_all();
}
