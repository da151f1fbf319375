/* What the fused engines share: a plan cut into tiles, in an order, with what each tile must wait for. */
#ifndef AE_ENGINE_SCHEDULE_H
#define AE_ENGINE_SCHEDULE_H

#include "engine/tile_assignment.h"

typedef struct {
    size_t rows, columns;
} ae_tile_shape;

typedef ae_tile_shape ae_tiler(const ae_device_plan *plan, const ae_record *op);

/* Tiles whose ops do not conflict, so that one launch can run them all. */
typedef struct {
    cl_uint first_tile, end_tile;
    ae_label label; /* of the first op */
} ae_phase;

typedef struct {
    bool launches_ops; /* set by the caller, which then launches each of `ops` alone, and never whole steps */
    ae_phase *phases;
    ae_phase *ops; /* the tiles of each op alone */
    size_t phase_count, tile_count, most_waits;
    size_t groups; /* of a resident launch */
    cl_mem tiles, assignment, waits, counters;
} ae_schedule_tables;

/* With a `timer`, each group of a resident launch gets a fixed share of the tiles. `tables` starts zeroed but
 * for `launches_ops`; release it even if this fails. */
bool ae_schedule_build(ae_schedule_tables *tables, const ae_device_plan *plan, ae_tiler *tiler,
                       ae_tile_timer *timer, ae_error *error);
void ae_schedule_release(ae_schedule_tables *tables);

/* Binds PLAN_ARGUMENTS, the waits and the counters; a launch binds the rest of SCHEDULE_ARGUMENTS in
 * cl/common/schedule.cl. The kernel's own arguments start at AE_SCHEDULE_ARGUMENTS. */
enum { AE_SCHEDULE_ARGUMENTS = AE_PLAN_ARGUMENTS + 4 };
bool ae_schedule_bind(const ae_schedule_tables *tables, const ae_device_plan *plan, const ae_kernel *kernel,
                      ae_error *error);

/* Queues one resident launch that runs whole steps; or a launch for each phase of each step, with a group for
 * each tile, inside which nothing waits. */
bool ae_schedule_launch(const ae_schedule_tables *tables, const ae_device_plan *plan, const ae_kernel *kernel,
                        size_t count, bool resident, ae_error *error);

/* Queues one such launch. */
bool ae_schedule_launch_phase(const ae_schedule_tables *tables, const ae_device_plan *plan,
                              const ae_kernel *kernel, const ae_phase *phase, size_t step, ae_error *error);

#endif
