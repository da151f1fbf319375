#include "engine/schedule.h"

#include "base/memory.h"

typedef struct {
    size_t op, tiles;
    size_t level;  /* the longest chain of conflicts before it in a step */
    size_t height; /* and after it */
    ae_tile_shape shape;
    size_t first_wait, wait_count;
    ae_wait writers[2];
} node;

static void rank_nodes(node *nodes, const ae_device_plan *plan, ae_tiler *tiler) {
    const ae_op *ops = plan->ops.items;
    for (size_t i = 0; i < plan->ops.count; i++) {
        const ae_record *record = &plan->records[i];
        const ae_tile_shape shape = tiler(plan, record);
        nodes[i] =
            (node){i, ae_divide_up(record->rows, shape.rows) * ae_divide_up(record->columns, shape.columns),
                   .shape = shape};
        for (size_t j = i; j-- > 0;)
            if (nodes[j].level >= nodes[i].level && ae_ops_conflict(&ops[i], &ops[j]))
                nodes[i].level = nodes[j].level + 1;
    }
    for (size_t i = plan->ops.count; i-- > 0;)
        for (size_t j = i + 1; j < plan->ops.count; j++)
            if (nodes[j].height >= nodes[i].height && ae_ops_conflict(&ops[i], &ops[j]))
                nodes[i].height = nodes[j].height + 1;
}

/* Within a level, what others wait for goes first, and updates fill the time until they can start. */
static int by_urgency(const void *a, const void *b) {
    const node *first = a, *second = b;
    if (first->level != second->level)
        return first->level < second->level ? -1 : 1;
    if (first->height != second->height)
        return first->height > second->height ? -1 : 1;
    return first->op < second->op ? -1 : 1;
}

/* Looks back over one step's worth of ops, as far as the op itself in the step before. A conflict needs no
 * wait of its own if a later one already waits for it. `seen` has room for every op. */
static size_t find_waits(const ae_ops *ops, const node *nodes, size_t index, size_t *seen, ae_wait *waits) {
    size_t seen_count = 0, count = 0;
    for (size_t back = 1; back <= ops->count; back++) {
        const size_t other = (index + ops->count - back) % ops->count;
        if (!ae_ops_conflict(&ops->items[index], &ops->items[other]))
            continue;
        bool implied = false;
        for (size_t i = seen_count; i-- > 0 && !implied;)
            implied = ae_ops_conflict(&ops->items[seen[i]], &ops->items[other]);
        seen[seen_count++] = other;
        if (!implied)
            waits[count++] = (ae_wait){(ae_word)other, (ae_word)nodes[other].tiles, other < index};
    }
    return count;
}

/* The wait for the last op before `reader` that writes the matrix. If none does, it needs no tiles. */
static ae_wait find_writer(const ae_ops *ops, const node *nodes, size_t reader, ae_matrix matrix) {
    for (size_t back = 1; back <= ops->count; back++) {
        const size_t other = (reader + ops->count - back) % ops->count;
        if (ae_op_writes(&ops->items[other], matrix))
            return (ae_wait){(ae_word)other, (ae_word)nodes[other].tiles, other < reader};
    }
    return (ae_wait){0};
}

static bool upload_waits(ae_schedule_tables *tables, const ae_device_plan *plan, node *nodes, ae_wait *waits,
                         ae_error *error) {
    size_t *seen = ae_alloc(plan->ops.count, sizeof *seen, error), used = 0;
    if (!seen)
        return false;
    for (size_t i = 0; i < plan->ops.count; i++) {
        nodes[i].first_wait = used;
        used += nodes[i].wait_count = find_waits(&plan->ops, nodes, i, seen, waits + used);
        tables->most_waits = ae_max(tables->most_waits, nodes[i].wait_count);
        const ae_source *source = &plan->ops.items[i].source;
        if (source->kind == AE_FROM_PRODUCT) {
            nodes[i].writers[0] = find_writer(&plan->ops, nodes, i, source->a[0]);
            nodes[i].writers[1] = find_writer(&plan->ops, nodes, i, source->b[0]);
        }
    }
    free(seen);
    return (tables->waits =
                ae_buffer_upload(&plan->compute->queue, waits, used * sizeof *waits, "the waits", error));
}

/* Launched alone, an op's tiles form a ring for each group. They go down first if b is the larger operand, so
 * that the groups share few blocks of it, and all of a stays in the cache. */
static void add_tiles(ae_schedule_tables *tables, const ae_record *op, const node *entry, ae_tile *tiles) {
    const size_t across = ae_divide_up(op->columns, entry->shape.columns), down = entry->tiles / across,
                 rings = tables->launches_ops ? tables->groups : entry->tiles;
    const bool down_first = tables->launches_ops && op->columns > op->rows;
    for (size_t i = 0; i < entry->tiles; i++)
        tiles[tables->tile_count + i] =
            (ae_tile){(ae_word)entry->op,
                      (ae_word)((down_first ? i % down : i / across) * entry->shape.rows),
                      (ae_word)((down_first ? i / down : i % across) * entry->shape.columns),
                      (ae_word)entry->shape.rows,
                      (ae_word)entry->shape.columns,
                      (ae_word)entry->first_wait,
                      (ae_word)entry->wait_count,
                      (ae_word)(tables->tile_count + (i + rings < entry->tiles ? i + rings : i % rings)),
                      {entry->writers[0], entry->writers[1]}};
    tables->tile_count += entry->tiles;
}

static bool upload_assignment(ae_schedule_tables *tables, const ae_device_plan *plan, const ae_tile *tiles,
                              const ae_wait *waits, ae_tile_timer *timer, ae_error *error) {
    const size_t count = tables->tile_count;
    ae_tile *assignment = ae_alloc(count, sizeof *assignment, error);
    const bool ok = assignment &&
                    ae_assign_tiles(plan, tiles, count, waits, timer, &tables->groups, assignment, error) &&
                    (tables->assignment = ae_buffer_upload(&plan->compute->queue, assignment,
                                                           count * sizeof *assignment, "the tiles", error));
    free(assignment);
    return ok;
}

static bool upload_tiles(ae_schedule_tables *tables, const ae_device_plan *plan, node *nodes,
                         const ae_wait *waits, ae_tile_timer *timer, ae_error *error) {
    size_t total = 0;
    for (size_t i = 0; i < plan->ops.count; i++)
        total += nodes[i].tiles;
    qsort(nodes, plan->ops.count, sizeof *nodes, by_urgency);
    tables->phases = ae_alloc(plan->ops.count, sizeof *tables->phases, error);
    tables->ops = ae_alloc(plan->ops.count, sizeof *tables->ops, error);
    ae_tile *tiles = tables->phases && tables->ops ? ae_alloc(total, sizeof *tiles, error) : NULL;
    for (const node *entry = nodes; tiles && entry < nodes + plan->ops.count; entry++) {
        tables->ops[entry->op] =
            (ae_phase){(cl_uint)tables->tile_count, (cl_uint)(tables->tile_count + entry->tiles),
                       ae_op_label(&plan->ops.items[entry->op])};
        if (entry->level == tables->phase_count)
            tables->phases[tables->phase_count++] = tables->ops[entry->op];
        add_tiles(tables, &plan->records[entry->op], entry, tiles);
        tables->phases[entry->level].end_tile = (cl_uint)tables->tile_count;
    }
    const bool ok = tiles &&
                    (tables->tiles = ae_buffer_upload(&plan->compute->queue, tiles, total * sizeof *tiles,
                                                      "the tiles", error)) &&
                    (!timer || upload_assignment(tables, plan, tiles, waits, timer, error));
    free(tiles);
    return ok;
}

static size_t counter_words(const ae_device_plan *plan) {
    return (1 + plan->ops.count) * AE_COUNTER_SPACING;
}

bool ae_schedule_build(ae_schedule_tables *tables, const ae_device_plan *plan, ae_tiler *tiler,
                       ae_tile_timer *timer, ae_error *error) {
    node *nodes = ae_alloc(plan->ops.count, sizeof *nodes, error);
    ae_wait *waits = nodes ? ae_alloc(plan->ops.count * plan->ops.count, sizeof *waits, error) : NULL;
    tables->groups = ae_compute_groups(plan->compute);
    if (waits)
        rank_nodes(nodes, plan, tiler);
    const bool ok =
        waits && upload_waits(tables, plan, nodes, waits, error) &&
        upload_tiles(tables, plan, nodes, waits, timer, error) &&
        (tables->counters = ae_buffer_create(&plan->compute->queue, counter_words(plan) * sizeof(cl_uint),
                                             "the counters", error));
    free(nodes);
    free(waits);
    return ok;
}

void ae_schedule_release(ae_schedule_tables *tables) {
    free(tables->phases);
    free(tables->ops);
    ae_buffer_destroy(tables->tiles);
    ae_buffer_destroy(tables->assignment);
    ae_buffer_destroy(tables->waits);
    ae_buffer_destroy(tables->counters);
}

bool ae_schedule_bind(const ae_schedule_tables *tables, const ae_device_plan *plan, const ae_kernel *kernel,
                      ae_error *error) {
    const ae_argument arguments[] = {AE_BUFFER(tables->waits), AE_BUFFER(tables->counters)};
    return ae_plan_bind(plan, kernel, error) &&
           ae_kernel_bind(kernel, AE_PLAN_ARGUMENTS, arguments, AE_COUNT(arguments), error);
}

static bool launch(const ae_device_plan *plan, const ae_kernel *kernel, cl_mem tiles, ae_launch_range range,
                   size_t groups, const char *label, ae_error *error) {
    const ae_argument arguments[] = {AE_BUFFER(tiles), AE_ARGUMENT(range)};
    return ae_kernel_bind(kernel, AE_SCHEDULE_ARGUMENTS - AE_COUNT(arguments), arguments, AE_COUNT(arguments),
                          error) &&
           ae_launch(&plan->compute->queue, kernel, groups * kernel->group, label, error);
}

/* About 50 ms on a CPU and half a second on a GPU. The variable lets a test force the time-out. */
static ae_word spin_limit(void) {
    const char *wish = getenv("AETRAIN_SPIN_LIMIT");
    return wish ? (ae_word)strtoul(wish, NULL, 10) : 1 << 20;
}

bool ae_schedule_launch_phase(const ae_schedule_tables *tables, const ae_device_plan *plan,
                              const ae_kernel *kernel, const ae_phase *phase, size_t step, ae_error *error) {
    return launch(
        plan, kernel, tables->tiles,
        (ae_launch_range){phase->first_tile, phase->end_tile, (ae_word)step, 1, false, 0},
        ae_min(phase->end_tile - phase->first_tile, tables->launches_ops ? tables->groups : SIZE_MAX),
        phase->label.text, error);
}

bool ae_schedule_launch(const ae_schedule_tables *tables, const ae_device_plan *plan, const ae_kernel *kernel,
                        size_t count, bool resident, ae_error *error) {
    if (resident)
        return ae_buffer_zero(&plan->compute->queue, tables->counters, counter_words(plan), error) &&
               launch(
                   plan, kernel, tables->assignment ? tables->assignment : tables->tiles,
                   (ae_launch_range){0, (ae_word)tables->tile_count, 0, (ae_word)count, true, spin_limit()},
                   tables->groups, "whole steps", error);
    for (size_t step = 0; step < count; step++)
        for (const ae_phase *phase = tables->phases; phase < tables->phases + tables->phase_count; phase++)
            if (!ae_schedule_launch_phase(tables, plan, kernel, phase, step, error))
                return false;
    return true;
}
