/* Shares a step's tiles among the groups of a GPU's resident launch.
 *
 * This is list scheduling on estimated times. The ops with the longest way still to go are placed first, and
 * the others fill the gaps, so an update does not hold up the chain of layers. */
#ifndef AE_ENGINE_TILE_ASSIGNMENT_H
#define AE_ENGINE_TILE_ASSIGNMENT_H

#include "engine/engine.h"

/* How long a tile takes, in any unit. */
typedef double ae_tile_timer(const ae_device_plan *plan, ae_tile tile);

/* `tiles` is in an order that respects `waits`, with each op's tiles together. Fills `assignment` with the
 * same tiles, linked into one ring for each group by `next`. Group g starts at assignment[g]. Lowers `groups`
 * to the number that got any. */
bool ae_assign_tiles(const ae_device_plan *plan, const ae_tile *tiles, size_t count, const ae_wait *waits,
                     ae_tile_timer *timer, size_t *groups, ae_tile *assignment, ae_error *error);

#endif
