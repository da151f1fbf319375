/* Keeps a CPU device to the processors that this process may use. PoCL by itself starts a thread for each of
 * the machine's, whatever the affinity or the quota, and only the environment can tell it otherwise. */
#ifndef AE_DEVICE_CPU_THREADS_H
#define AE_DEVICE_CPU_THREADS_H

#include <stdbool.h>

/* Whether the user has told PoCL how many threads to start. */
bool ae_pocl_threads_are_chosen(void);

/* Goes before the drivers' first call. If it returns true, it has changed the environment, and the next
 * function must follow that call, so that no child process takes the limit for the user's. */
bool ae_pocl_threads_limit(void);
void ae_pocl_threads_restore(void);

#endif
