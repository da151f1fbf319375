/* How much of the machine this process may use: what its affinity and its cgroups allow, less the shares of
 * the other ranks there. */
#ifndef AE_BASE_RESOURCES_H
#define AE_BASE_RESOURCES_H

#include <sched.h>

#include "base/cgroup.h"

/* Some of the ranks on one machine. Those of two sets add up, field by field. */
typedef struct {
    unsigned count;
    unsigned on_processor[CPU_SETSIZE]; /* how many of them may run on each */
} ae_local_ranks;

/* This process alone, with the calling thread's affinity. */
void ae_describe_own_rank(ae_local_ranks *own);

typedef struct {
    size_t memory;     /* bytes */
    size_t processors; /* at least 1 */
} ae_resources;

/* What falls to `own` as one of `all`. Each processor is divided between the ranks that may run on it, and
 * the limits between all of them. */
ae_resources ae_divide_resources(ae_cgroup_limits limits, const ae_local_ranks *own,
                                 const ae_local_ranks *all);

/* From now on, the next two give only this process's part. `all` includes it. NULL leaves it alone again. */
void ae_share_resources(const ae_local_ranks *all);

/* How many threads this process can keep running, and the bytes that it can hold. The cgroups' limits are
 * read once. */
size_t ae_processor_count(void);
size_t ae_memory_limit(void);

#endif
