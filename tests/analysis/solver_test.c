#include "analysis/solver.h"

#include "analysis/roc_auc.h"
#include "support.h"

enum { ROWS = 5, UNKNOWNS = 3, POINTS = 37 };

/* a exp(-b t) + c, and its slopes. */
static void evaluate(ae_compute *compute, const ae_solver *solver) {
    const double *trials = get_matrix(compute, solver->trial);
    double outputs[ROWS * POINTS], slopes[UNKNOWNS][ROWS * POINTS];
    for (size_t i = 0; i < AE_COUNT(outputs); i++) {
        const double *trial = trials + i / POINTS * UNKNOWNS, t = (double)(i % POINTS) / 8,
                     decay = exp(-trial[1] * t);
        outputs[i] = trial[0] * decay + trial[2];
        slopes[0][i] = decay;
        slopes[1][i] = -t * trial[0] * decay;
        slopes[2][i] = 1;
    }
    put_matrix(compute, solver->outputs, outputs);
    put_matrix(compute, solver->jacobian, &slopes[0][0]);
}

static double cost_of(const double *fitted, const double *targets) {
    double sum = 0;
    for (size_t i = 0; i < POINTS; i++)
        sum += isnan(targets[i]) ? 0 : pow(fitted[i] - targets[i], 2);
    return sum;
}

TESTS(the_solver_finds_known_curves_through_gaps_and_never_goes_uphill, 2) {
    ae_compute *compute = open_compute(_i ? FUSED_AS_GPU : FUSED);
    const double *answers = random_values(1, (size_t)ROWS * UNKNOWNS, 0.3, 3);
    double targets[ROWS * POINTS], trials[ROWS * UNKNOWNS], costs[ROWS];
    for (size_t i = 0; i < AE_COUNT(targets); i++) {
        const double *answer = answers + i / POINTS * UNKNOWNS;
        targets[i] = i % 4 == 1 ? NAN : answer[0] * exp(-answer[1] * (double)(i % POINTS) / 8) + answer[2];
    }
    for (size_t i = 0; i < AE_COUNT(trials); i++)
        trials[i] = i % UNKNOWNS == 1 ? 6 : 1;
    ae_solver solver;
    OK(ae_solver_open(&solver, compute, ROWS, UNKNOWNS, POINTS, &error));
    put_matrix(compute, solver.targets, targets);
    put_matrix(compute, solver.trial, trials);
    for (size_t turn = 0; turn < 40; turn++) {
        evaluate(compute, &solver);
        OK(ae_solver_turn(&solver, ROWS, turn == 0, &error));
        const double *fitted = get_matrix(compute, solver.fitted);
        for (size_t row = 0; row < ROWS; row++) {
            const double cost = cost_of(fitted + row * POINTS, targets + row * POINTS);
            ck_assert(turn == 0 || cost <= costs[row] * (1 + 1e-5));
            costs[row] = cost;
        }
    }
    const double *best = get_matrix(compute, solver.best);
    for (size_t i = 0; i < AE_COUNT(trials); i++)
        ck_assert_double_eq_tol(best[i], answers[i], 1e-4);
    ae_solver_close(&solver);
}

TEST(roc_auc_counts_every_pair_with_half_for_a_tie) {
    enum { COUNT = 60 };
    const double *values = random_values(3, 2 * (size_t)COUNT, 0, 9);
    ae_scored rows[COUNT];
    double wins = 0, pairs = 0;
    for (size_t i = 0; i < COUNT; i++)
        rows[i] = (ae_scored){(float)floor(values[i]), values[i] + values[COUNT + i] > 11};
    for (size_t i = 0; i < (size_t)COUNT * COUNT; i++) {
        const ae_scored a = rows[i / COUNT], b = rows[i % COUNT];
        pairs += a.label && !b.label;
        wins += a.label && !b.label ? (a.score > b.score) + 0.5 * (a.score == b.score) : 0;
    }
    ck_assert_double_eq_tol(ae_roc_auc(rows, COUNT, 1), wins / pairs, 1e-12);
    ck_assert_double_nan(ae_roc_auc(rows, COUNT, 2));
}
