/* Joins this process to the other ranks of a distributed run, and remembers its place among them. */
#ifndef AE_RUN_RANKS_H
#define AE_RUN_RANKS_H

#include "comm/communicator.h"

/* Joins the other processes if a launcher such as mpirun has started several, and otherwise does nothing. */
bool ae_join_launched_ranks(ae_error *error);

/* An exit code other than 0 ends every rank, unless this process is alone. */
void ae_leave_joined_ranks(int exit_code);

ae_communicator ae_joined_ranks(void);

/* Fails on each rank whose text is not rank 0's. `what` is a plural noun for the message. */
bool ae_communicator_agree(const ae_communicator *communicator, const char *text, const char *what,
                           ae_error *error);

#endif
