#include "engine/tile_assignment.h"

#include <math.h>

#include "base/memory.h"

/* One op's tiles. */
typedef struct {
    const ae_tile *tiles;
    size_t count;
    double remaining; /* from its start to the step's end */
    double finished;
    bool placed;
} task;

/* A tile's turn on a group. */
typedef struct {
    const ae_tile *tile;
    size_t group;
    double start;
} booking;

/* A time in which a group is free. Its latest has no end. */
typedef struct gap {
    double start, end;
    struct gap *earlier;
} gap;

typedef struct {
    const ae_device_plan *plan;
    ae_tile_timer *timer;
    const ae_wait *waits;
    task *tasks; /* by op */
    size_t task_count, groups, booked;
    booking *bookings;
    gap *gaps; /* each group's latest, and then one for each booking to leave before it */
} planner;

static void find_remaining(planner *state) {
    for (task *job = state->tasks + state->task_count; job-- > state->tasks;) {
        job->remaining +=
            state->timer(state->plan, *job->tiles) * (double)ae_divide_up(job->count, state->groups);
        for (size_t i = 0; i < job->tiles->wait_count; i++) {
            const ae_wait *wait = &state->waits[job->tiles->first_wait + i];
            if (wait->same_step)
                state->tasks[wait->op].remaining = fmax(state->tasks[wait->op].remaining, job->remaining);
        }
    }
}

/* Takes the earliest start, and among equals the group that was busy last, which leaves long gaps whole. */
static double book(planner *state, const ae_tile *tile, double ready, double length, bool at_end) {
    booking best = {tile, 0, INFINITY};
    gap *taken = state->gaps;
    for (size_t group = 0; group < state->groups; group++)
        for (gap *open = &state->gaps[group]; open && open->end > ready;
             open = at_end ? NULL : open->earlier) {
            const double start = fmax(open->start, ready);
            if (start + length <= open->end &&
                (start < best.start || (start == best.start && open->start > taken->start))) {
                best = (booking){tile, group, start};
                taken = open;
            }
        }
    if (best.start > taken->start) {
        gap *left = &state->gaps[state->groups + state->booked];
        *left = (gap){taken->start, best.start, taken->earlier};
        taken->earlier = left;
    }
    state->bookings[state->booked++] = best;
    return taken->start = best.start + length;
}

static void place(planner *state, task *job, bool ahead) {
    double ready = 0;
    for (size_t i = 0; i < job->tiles->wait_count; i++) {
        const ae_wait *wait = &state->waits[job->tiles->first_wait + i];
        if (wait->same_step || ahead)
            ready = fmax(ready, state->tasks[wait->op].finished);
    }
    for (size_t i = 0; i < job->count; i++)
        job->finished = fmax(job->finished, book(state, &job->tiles[i], ready,
                                                 state->timer(state->plan, job->tiles[i]), ahead));
    job->placed = true;
}

/* The first op, a gather, waits for nothing in its own step, so it can run during the step before. It goes
 * last on the clock, and first in its groups' rings. */
static void place_all(planner *state) {
    for (size_t group = 0; group < state->groups; group++)
        state->gaps[group].end = INFINITY;
    for (size_t round = 1; round < state->task_count; round++) {
        task *urgent = state->tasks + 1;
        for (task *job = urgent; job < state->tasks + state->task_count; job++)
            if (urgent->placed || (!job->placed && job->remaining > urgent->remaining))
                urgent = job;
        place(state, urgent, false);
    }
    place(state, state->tasks, true);
}

static int by_turn(const void *a, const void *b) {
    const booking *first = a, *second = b;
    if (first->group != second->group)
        return first->group < second->group ? -1 : 1;
    if (!first->tile->op != !second->tile->op)
        return first->tile->op ? 1 : -1;
    return (first->start > second->start) - (first->start < second->start);
}

static size_t write_rings(const planner *state, ae_tile *assignment) {
    const booking *turns = state->bookings;
    qsort(state->bookings, state->booked, sizeof *turns, by_turn);
    size_t groups = 0;
    for (size_t i = 0; i < state->booked; i++)
        groups += i == 0 || turns[i].group != turns[i - 1].group;
    for (size_t i = 0, heads = 0, spare = groups, last = 0; i < state->booked; i++) {
        const bool first = i == 0 || turns[i].group != turns[i - 1].group;
        const size_t place = first ? heads++ : spare++;
        if (!first)
            assignment[last].next = (ae_word)place;
        assignment[place] = *turns[i].tile;
        assignment[place].next = (ae_word)(heads - 1);
        last = place;
    }
    return groups;
}

bool ae_assign_tiles(const ae_device_plan *plan, const ae_tile *tiles, size_t count, const ae_wait *waits,
                     ae_tile_timer *timer, size_t *groups, ae_tile *assignment, ae_error *error) {
    planner state = {
        .plan = plan, .timer = timer, .waits = waits, .task_count = plan->ops.count, .groups = *groups};
    const bool ok = (state.tasks = ae_alloc(state.task_count, sizeof *state.tasks, error)) &&
                    (state.bookings = ae_alloc(count, sizeof *state.bookings, error)) &&
                    (state.gaps = ae_alloc(state.groups + count, sizeof *state.gaps, error));
    for (const ae_tile *tile = tiles; ok && tile < tiles + count; tile++) {
        task *job = &state.tasks[tile->op];
        if (job->count++ == 0)
            job->tiles = tile;
    }
    if (ok) {
        find_remaining(&state);
        place_all(&state);
        *groups = write_rings(&state, assignment);
    }
    free(state.tasks);
    free(state.bookings);
    free(state.gaps);
    return ok;
}
