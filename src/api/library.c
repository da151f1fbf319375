/* The public functions about the library as a whole. */
#include "aetrain.h"
#include "device/device.h"
#include "device/discover.h"

const char *ae_version(void) {
    return AE_VERSION;
}

void ae_shutdown(void) {
    if (!ae_drivers_are_lost())
        ae_device_close_all();
}
