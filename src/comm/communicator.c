#include "comm/communicator.h"

#include "base/memory.h"

bool ae_communicator_least(const ae_communicator *communicator, size_t *value, ae_error *error) {
    double *all = ae_alloc(1 + communicator->others, sizeof *all, error);
    if (!all)
        return false;
    all[communicator->rank] = (double)*value;
    const bool ok = ae_communicator_add(communicator, all, 1 + communicator->others, AE_F64, error);
    for (size_t i = 0; ok && i <= communicator->others; i++)
        *value = ae_min(*value, (size_t)all[i]);
    free(all);
    return ok;
}
