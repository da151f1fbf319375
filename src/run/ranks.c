#include "run/ranks.h"

#include <string.h>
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

bool ae_join_launched_ranks(ae_error *error) {
    const size_t launched = count_launched();
    ae_local_ranks local;
    if (launched < 2 || joined.others)
        return true;
    if (!ae_comm_join(launched, &joined, &local, error))
        return false;
    ae_share_resources(&local);
    return true;
}

void ae_leave_joined_ranks(int exit_code) {
    if (joined.others)
        ae_comm_leave(exit_code);
    joined = (ae_communicator){0};
    ae_share_resources(NULL);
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
