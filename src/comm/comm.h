/* This process's place among the ranks. A build has either mpi.c or single.c behind it. */
#ifndef AE_COMM_COMM_H
#define AE_COMM_COMM_H

#include "comm/communicator.h"

/* Joins the `ranks` processes that a launcher has started, and says how many of them share this machine. */
bool ae_comm_join(size_t ranks, ae_communicator *communicator, size_t *neighbours, ae_error *error);

/* As ae_ranks_leave. */
void ae_comm_leave(int exit_code);

#endif
