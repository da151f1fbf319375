#include "ops/roster.h"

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

/* A tile's turn on a group. Each group's bookings are a list in order of time. */
typedef struct booking {
    const ae_tile *tile;
    double start, end;
    struct booking *next;
} booking;

typedef struct {
    const ae_plan *plan;
    ae_tile_timer *timer;
    const ae_wait *waits;
    task *tasks; /* by op */
    size_t task_count, groups, booked;
    booking *bookings, **lists;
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
    booking **best = state->lists;
    double best_start = INFINITY, best_idle = INFINITY;
    for (booking **list = state->lists; list < state->lists + state->groups; list++) {
        booking **link = list;
        double free_from = 0;
        for (; *link && (at_end || fmax(free_from, ready) + length > (*link)->start); link = &(*link)->next)
            free_from = (*link)->end;
        const double start = fmax(free_from, ready), idle = start - free_from;
        if (start < best_start || (start == best_start && idle < best_idle)) {
            best = link;
            best_start = start;
            best_idle = idle;
        }
    }
    booking *added = &state->bookings[state->booked++];
    *added = (booking){tile, best_start, best_start + length, *best};
    *best = added;
    return added->end;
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
    for (size_t round = 1; round < state->task_count; round++) {
        task *urgent = state->tasks + 1;
        for (task *job = urgent; job < state->tasks + state->task_count; job++)
            if (urgent->placed || (!job->placed && job->remaining > urgent->remaining))
                urgent = job;
        place(state, urgent, false);
    }
    place(state, state->tasks, true);
}

static size_t write_rings(const planner *state, ae_tile *roster) {
    size_t groups = 0;
    for (size_t i = 0; i < state->groups; i++)
        groups += state->lists[i] != NULL;
    size_t head = 0, spare = groups;
    for (booking *const *list = state->lists; list < state->lists + state->groups; list++) {
        ae_tile *last = NULL;
        for (int first_op = 1; first_op >= 0; first_op--)
            for (const booking *entry = *list; entry; entry = entry->next) {
                if ((entry->tile->op == 0) != first_op)
                    continue;
                const size_t place = last ? spare++ : head;
                if (last)
                    last->next = (ae_word)place;
                last = &roster[place];
                *last = *entry->tile;
                last->next = (ae_word)head;
            }
        head += last != NULL;
    }
    return groups;
}

bool ae_roster_build(const ae_plan *plan, const ae_tile *tiles, size_t count, const ae_wait *waits,
                     ae_tile_timer *timer, size_t *groups, ae_tile *roster, ae_error *error) {
    planner state = {
        .plan = plan, .timer = timer, .waits = waits, .task_count = plan->ops.count, .groups = *groups};
    const bool ok = (state.tasks = ae_alloc(state.task_count, sizeof *state.tasks, error)) &&
                    (state.bookings = ae_alloc(count, sizeof *state.bookings, error)) &&
                    (state.lists = ae_alloc(state.groups, sizeof(void *), error));
    for (const ae_tile *tile = tiles; ok && tile < tiles + count; tile++) {
        task *job = &state.tasks[tile->op];
        if (job->count++ == 0)
            job->tiles = tile;
    }
    if (ok) {
        find_remaining(&state);
        place_all(&state);
        *groups = write_rings(&state, roster);
    }
    free(state.tasks);
    free(state.bookings);
    free(state.lists);
    return ok;
}
