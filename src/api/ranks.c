/* The public functions for training in several processes. */
#include "run/ranks.h"

ae_status ae_ranks_join(int *rank, int *ranks, ae_error *error) {
    const bool ok = ae_join_launched_ranks(error);
    *rank = (int)ae_joined_ranks().rank;
    *ranks = 1 + (int)ae_joined_ranks().others;
    return ae_status_of(ok, error);
}

void ae_ranks_leave(int exit_code) {
    ae_leave_joined_ranks(exit_code);
}
