#include "engine/tile_assignment.h"

#include "support.h"

enum { OPS = 40, MOST_TILES = 300 };

typedef struct {
    ae_tile tiles[OPS * MOST_TILES];
    ae_wait waits[OPS][2];
    size_t count, sizes[OPS];
} step_graph;

/* Each op waits for two earlier ones, and the first for the last of the step before. A tile's row is its
 * number.
 */
static step_graph *random_graph(uint64_t seed) {
    step_graph *graph = scratch(1, sizeof *graph);
    const double *draws = random_values(seed, 4 * (size_t)OPS, 0, 1);
    for (ae_word op = 0; op < OPS; op++, draws += 4) {
        graph->sizes[op] = 1 + (size_t)(draws[0] * draws[0] * MOST_TILES);
        for (size_t i = 0; i < 2; i++)
            graph->waits[op][i] =
                (ae_wait){.op = op ? (ae_word)(draws[1 + i] * op) : OPS - 1, .same_step = op > 0};
        for (size_t i = 0; i < graph->sizes[op]; i++, graph->count++)
            graph->tiles[graph->count] = (ae_tile){.op = op,
                                                   .row = (ae_word)graph->count,
                                                   .columns = 1 + (ae_word)(draws[3] * 50),
                                                   .first_wait = 2 * op,
                                                   .wait_count = 2};
    }
    return graph;
}

static double uneven_time(const ae_device_plan *plan, ae_tile tile) {
    (void)plan;
    return tile.columns * (tile.row % 7 ? 1 : 0.3);
}

static bool can_start(const step_graph *graph, const size_t *finished, ae_word op) {
    const ae_wait *waits = graph->waits[op];
    return op == 0 || (finished[waits[0].op] == graph->sizes[waits[0].op] &&
                       finished[waits[1].op] == graph->sizes[waits[1].op]);
}

TESTS(the_rings_hold_every_tile_once_and_cannot_deadlock, 12) {
    const step_graph *graph = random_graph((uint64_t)_i);
    size_t groups = (size_t[]){1, 7, 132, 1000}[_i % 4], finished[OPS] = {0}, done = 0;
    ae_tile *assignment = scratch(graph->count, sizeof *assignment);
    OK(ae_assign_tiles(&(ae_device_plan){.ops.count = OPS}, graph->tiles, graph->count, graph->waits[0],
                       uneven_time, &groups, assignment, &error));
    bool *seen = scratch(graph->count, sizeof *seen);
    for (size_t round = 0; round <= OPS * groups && done < graph->count; round++)
        for (size_t group = 0; group < groups; group++) {
            size_t place = group;
            do {
                const ae_tile tile = assignment[place];
                if (!can_start(graph, finished, tile.op))
                    break;
                finished[tile.op] += !seen[tile.row];
                done += !seen[tile.row];
                seen[tile.row] = true;
                place = tile.next;
            } while (place >= groups);
        }
    ck_assert_uint_eq(done, graph->count);
}
