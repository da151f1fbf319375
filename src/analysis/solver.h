/* Levenberg-Marquardt for many small least-squares problems at once, each with its own damping.
 *
 * The caller writes the targets and a first trial. It then alternates between evaluating the trials, which
 * fills the outputs and the Jacobian, and taking a turn. A turn keeps each trial that lowers its cost, and
 * proposes the next. */
#ifndef AE_ANALYSIS_SOLVER_H
#define AE_ANALYSIS_SOLVER_H

#include "engine/compute.h"

enum { AE_MAX_UNKNOWNS = 64 }; /* so that the equations fit the 32 KB of local memory that every device has */

typedef struct {
    ae_compute *compute;
    ae_arena arena;
    ae_kernel kernel;
    ae_matrix trial, best;              /* [rows, unknowns] */
    ae_matrix outputs, targets, fitted; /* [rows, values]: of the trial; with NaN for gaps; and of the best */
    ae_matrix jacobian;                 /* [unknowns * rows, values]: for each unknown, every row's slopes */
    /* The cost is the squared error of the known values, plus the weight times the row's share of gaps times
     * the squared distance from the prior's first row, with its second row as factors. */
    ae_matrix prior;
    float prior_weight;
    bool bounded;            /* the unknowns stay within [0, 1] */
    ae_matrix normal, state; /* private */
} ae_solver;

/* It must stay where it is. Close it even if this fails. */
bool ae_solver_open(ae_solver *solver, ae_compute *compute, size_t rows, size_t unknowns, size_t values,
                    ae_error *error);
void ae_solver_close(ae_solver *solver);

/* Queues a turn for the first `rows` rows. The first turn takes its trials as they are. */
bool ae_solver_turn(const ae_solver *solver, size_t rows, bool first, ae_error *error);

#endif
