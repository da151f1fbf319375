/* How a plan's work is shared among a CPU's cores. No choice here changes a result. */
#ifndef AE_ENGINE_CPU_TILE_SHAPES_H
#define AE_ENGINE_CPU_TILE_SHAPES_H

#include "engine/cpu/microkernel.h"
#include "engine/schedule.h"

/* The device's cores, or fewer if a step is too small for them. */
size_t ae_cpu_workers(const ae_device_plan *plan);

ae_tile_shape ae_cpu_tile(const ae_microkernel *microkernel, size_t workers, const ae_record *op);

#endif
