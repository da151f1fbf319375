/* The ranks that this process has joined. */
#ifndef AE_API_RANKS_H
#define AE_API_RANKS_H

#include "base/team.h"

ae_team ae_joined_team(void);

/* Fails on each rank whose text is not rank 0's. `what` is a plural noun for the message. */
bool ae_team_agree(const ae_team *team, const char *text, const char *what, ae_error *error);

#endif
