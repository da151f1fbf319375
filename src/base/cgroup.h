/* The limits that Linux's control groups (cgroups) put on this process, as containers, Slurm and systemd do.
 * Versions 1 and 2 are both read. */
#ifndef AE_BASE_CGROUP_H
#define AE_BASE_CGROUP_H

#include <stddef.h>

/* SIZE_MAX is no limit. */
typedef struct {
    size_t memory;     /* bytes */
    size_t processors; /* the quota of processor time, rounded up */
} ae_cgroup_limits;

/* The tightest limits of the process's own cgroups and of all above them. What cannot be read limits nothing.
 * `root` is the folder that holds proc and sys, and is "" for the real ones. */
ae_cgroup_limits ae_cgroup_read_limits(const char *root);

#endif
