#include "run/ranks.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/memory.h"
#include "comm/comm.h"

static ae_communicator joined;

ae_communicator ae_joined_ranks(void) {
    return joined;
}

/* What the user, or Open MPI's, MPICH's and Slurm's launchers say. Starting MPI to ask it would slow every
 * run. */
static size_t count_launched(void) {
    static const char *const NAMES[] = {"AETRAIN_RANKS", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
                                        "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < AE_COUNT(NAMES); i++) {
        const char *value = getenv(NAMES[i]);
        if (value)
            return strtoul(value, NULL, 10);
    }
    return 1;
}

/* PoCL would give every rank a thread for each of the machine's cores. */
static void share_cores(size_t neighbours) {
    cpu_set_t allowed;
    size_t cores = (size_t)sysconf(_SC_NPROCESSORS_ONLN) / neighbours;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        cores = ae_min(cores, (size_t)CPU_COUNT(&allowed));
    char number[24];
    snprintf(number, sizeof number, "%zu", ae_max(cores, 1));
    setenv("POCL_MAX_PTHREAD_COUNT", number, false);
}

bool ae_join_launched_ranks(ae_error *error) {
    const size_t launched = count_launched();
    size_t neighbours = 1;
    const bool ok = launched < 2 || joined.others || ae_comm_join(launched, &joined, &neighbours, error);
    if (joined.others)
        share_cores(neighbours);
    return ok;
}

void ae_leave_joined_ranks(int exit_code) {
    if (joined.others)
        ae_comm_leave(exit_code);
    joined = (ae_communicator){0};
}

bool ae_communicator_agree(const ae_communicator *communicator, const char *text, const char *what,
                           ae_error *error) {
    const double own = (double)crc32_z(0, (const Bytef *)text, strlen(text));
    double first = own;
    return ae_communicator_follow(communicator, &first, 1, error) &&
           (first == own ||
            ae_fail(error, AE_BAD_INPUT,
                    "%s differ from those of rank 0; all ranks need the same config, data and run folder",
                    what));
}
