/* The ranks that this process has joined. */
#ifndef AE_RUN_RANKS_H
#define AE_RUN_RANKS_H

#include "comm/communicator.h"

ae_communicator ae_joined_ranks(void);

/* Fails on each rank whose text is not rank 0's. `what` is a plural noun for the message. */
bool ae_communicator_agree(const ae_communicator *communicator, const char *text, const char *what,
                           ae_error *error);

#endif
