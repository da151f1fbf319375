/* The ranks of a build without MPI: there are none. */
#include "comm/comm.h"

bool ae_comm_join(size_t ranks, ae_communicator *communicator, ae_local_ranks *local, ae_error *error) {
    *communicator = (ae_communicator){0};
    ae_describe_own_rank(local);
    return ae_fail(
        error, AE_BAD_INPUT,
        "this aetrain was built without MPI, and cannot run as %zu ranks; install libopenmpi-dev or "
        "libmpich-dev, and build it again",
        ranks);
}

void ae_comm_leave(int exit_code) {
    (void)exit_code;
}
