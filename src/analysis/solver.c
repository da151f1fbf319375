#include "analysis/solver.h"

#include <stdio.h>

#include "base/memory.h"

enum { MOST_ITEMS = 128 };

/* As in cl/analysis/solver.cl. */
typedef struct {
    cl_uint rows, unknowns, values;
    cl_uint first_turn, bounded;
    cl_float prior_weight;
    cl_uint offsets[9];
} problem;

bool ae_solver_open(ae_solver *solver, ae_compute *compute, size_t rows, size_t unknowns, size_t values,
                    ae_error *error) {
    *solver = (ae_solver){.compute = compute};
    /* In the order of the kernel's offsets. */
    ae_arena_add(&solver->arena, &solver->trial, rows, unknowns);
    ae_arena_add(&solver->arena, &solver->outputs, rows, values);
    ae_arena_add(&solver->arena, &solver->targets, rows, values);
    ae_arena_add(&solver->arena, &solver->jacobian, unknowns * rows, values);
    ae_arena_add(&solver->arena, &solver->prior, 2, unknowns);
    ae_arena_add(&solver->arena, &solver->best, rows, unknowns);
    ae_arena_add(&solver->arena, &solver->fitted, rows, values);
    ae_arena_add(&solver->arena, &solver->normal, rows, unknowns * (unknowns + 1));
    ae_arena_add(&solver->arena, &solver->state, rows, 2);
    char defines[64];
    snprintf(defines, sizeof defines, "-DMOST_UNKNOWNS=%d -DMOST_ITEMS=%d", AE_MAX_UNKNOWNS, MOST_ITEMS);
    cl_program program =
        ae_compute_program(compute, (const char *[]){"analysis/solver.cl", NULL}, defines, error);
    return program && ae_arena_commit(&solver->arena, &compute->queue, "the solver's slopes", error) &&
           ae_kernel_create(&solver->kernel, &compute->queue, program, "take_turn",
                            ae_compute_on_cpu(compute) ? 1 : MOST_ITEMS, error);
}

void ae_solver_close(ae_solver *solver) {
    ae_kernel_destroy(&solver->kernel);
    ae_arena_release(&solver->arena);
}

bool ae_solver_turn(const ae_solver *solver, size_t rows, bool first, ae_error *error) {
    problem is = {(cl_uint)solver->trial.rows,
                  (cl_uint)solver->trial.columns,
                  (cl_uint)solver->outputs.columns,
                  first,
                  solver->bounded,
                  solver->prior_weight,
                  {0}};
    for (size_t i = 0; i < AE_COUNT(is.offsets); i++)
        is.offsets[i] = (cl_uint)solver->arena.members[i]->offset;
    const ae_argument arguments[] = {AE_BUFFER(solver->arena.buffer), AE_ARGUMENT(is)};
    return ae_kernel_bind(&solver->kernel, 0, arguments, AE_COUNT(arguments), error) &&
           ae_launch(&solver->compute->queue, &solver->kernel, rows * solver->kernel.group, "solve", error);
}
