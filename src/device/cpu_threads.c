#include "device/cpu_threads.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/resources.h"

/* Every version of PoCL reads the old name, and lets it outrank the new one. */
static const char OLD_NAME[] = "POCL_MAX_PTHREAD_COUNT", NEW_NAME[] = "POCL_CPU_MAX_CU_COUNT";

bool ae_pocl_threads_are_chosen(void) {
    return getenv(OLD_NAME) || getenv(NEW_NAME);
}

bool ae_pocl_threads_limit(void) {
    const char *chosen = getenv(NEW_NAME);
    const size_t allowed = ae_processor_count();
    if (getenv(OLD_NAME) || (!chosen && allowed >= (size_t)sysconf(_SC_NPROCESSORS_ONLN)))
        return false;
    char number[24];
    snprintf(number, sizeof number, "%zu", allowed);
    return setenv(OLD_NAME, chosen ? chosen : number, false) == 0;
}

void ae_pocl_threads_restore(void) {
    unsetenv(OLD_NAME);
}
