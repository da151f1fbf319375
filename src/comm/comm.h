/* This process's place among the ranks. A build has either mpi.c or single.c behind it. */
#ifndef AE_COMM_COMM_H
#define AE_COMM_COMM_H

#include "base/resources.h"
#include "comm/communicator.h"

/* Joins the `ranks` processes that a launcher has started, and says which of them share this machine. */
bool ae_comm_join(size_t ranks, ae_communicator *communicator, ae_local_ranks *local, ae_error *error);

/* As ae_ranks_leave. */
void ae_comm_leave(int exit_code);

#endif
