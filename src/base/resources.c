#include "base/resources.h"

#include <pthread.h>
#include <unistd.h>

#include "base/memory.h"

static ae_cgroup_limits machine_limits;
static ae_resources share = {SIZE_MAX, SIZE_MAX};

static void read_machine_limits(void) {
    machine_limits = ae_cgroup_read_limits("");
    machine_limits.memory = ae_min(machine_limits.memory,
                                   ae_times((size_t)sysconf(_SC_PHYS_PAGES), (size_t)sysconf(_SC_PAGESIZE)));
}

static ae_cgroup_limits known_limits(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_machine_limits);
    return machine_limits;
}

/* The call fails on a machine with more processors than a set holds, and all that fit are then taken. */
static cpu_set_t affinity(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return allowed;
    CPU_ZERO(&allowed);
    for (size_t i = ae_min((size_t)sysconf(_SC_NPROCESSORS_ONLN), CPU_SETSIZE); i-- > 0;)
        CPU_SET(i, &allowed);
    return allowed;
}

void ae_describe_own_rank(ae_local_ranks *own) {
    const cpu_set_t allowed = affinity();
    own->count = 1;
    for (size_t i = 0; i < CPU_SETSIZE; i++)
        own->on_processor[i] = CPU_ISSET(i, &allowed) != 0;
}

ae_resources ae_divide_resources(ae_cgroup_limits limits, const ae_local_ranks *own,
                                 const ae_local_ranks *all) {
    double processors = 1e-6; /* so that six sixths are not rounded down */
    for (size_t i = 0; i < CPU_SETSIZE; i++)
        if (own->on_processor[i])
            processors += 1.0 / (double)ae_max(all->on_processor[i], 1);
    return (ae_resources){limits.memory / all->count,
                          ae_max(ae_min((size_t)processors, limits.processors / all->count), 1)};
}

void ae_share_resources(const ae_local_ranks *all) {
    ae_local_ranks own;
    ae_describe_own_rank(&own);
    share = all ? ae_divide_resources(known_limits(), &own, all) : (ae_resources){SIZE_MAX, SIZE_MAX};
}

size_t ae_processor_count(void) {
    const cpu_set_t allowed = affinity();
    return ae_min(ae_min((size_t)CPU_COUNT(&allowed), known_limits().processors), share.processors);
}

size_t ae_memory_limit(void) {
    return ae_min(known_limits().memory, share.memory);
}
