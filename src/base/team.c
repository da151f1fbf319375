#include "base/team.h"

#include "base/memory.h"

bool ae_team_least(const ae_team *team, size_t *value, ae_error *error) {
    double *all = ae_alloc(1 + team->others, sizeof *all, error);
    if (!all)
        return false;
    all[team->rank] = (double)*value;
    const bool ok = ae_team_add(team, all, 1 + team->others, AE_F64, error);
    for (size_t i = 0; ok && i <= team->others; i++)
        *value = ae_min(*value, (size_t)all[i]);
    free(all);
    return ok;
}
