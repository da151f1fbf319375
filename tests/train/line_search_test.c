#include "train/line_search.h"

#include "support.h"

/* A bowl with ripples, which has no value past a wall. */
typedef struct {
    double bottom, ripple, wall, last;
    int probes;
} valley;

static bool probe(void *user, ae_line_point *point, ae_error *failure) {
    (void)failure;
    valley *self = user;
    const double x = point->step / self->bottom;
    point->loss = x > self->wall ? NAN : cosh(x - 1) + self->ripple * cos(9 * x);
    point->slope = (sinh(x - 1) - 9 * self->ripple * sin(9 * x)) / self->bottom;
    self->last = point->step;
    self->probes++;
    return true;
}

TEST(steps_meet_the_wolfe_conditions_from_any_first_guess) {
    enum { TRIALS = 500 };
    const double *draws = random_values(1, (size_t)3 * TRIALS, 0, 1);
    int probes = 0;
    for (size_t i = 0; i < TRIALS; i++, draws += 3) {
        valley line = {pow(10, 8 * draws[0] - 6), 0.1 * draws[1], i % 2 ? 1.5 : INFINITY, 0, 0};
        ae_line_point start = {0}, found;
        probe(&line, &start, &error);
        OK(ae_line_search(probe, &line, start, line.bottom * pow(10, 8 * draws[2] - 4), &found, &error));
        ck_assert_double_le(found.loss, start.loss + AE_WOLFE_GAIN * found.step * start.slope);
        ck_assert_double_le(fabs(found.slope), AE_WOLFE_SLOPE * fabs(start.slope));
        ck_assert_double_eq(line.last, found.step);
        probes += line.probes - 1;
    }
    ck_assert_int_lt(probes, 7 * TRIALS);
}

TEST(a_search_that_finds_nothing_lower_ends_back_at_the_start) {
    valley line = {.bottom = 1};
    ae_line_point start = {0}, found;
    probe(&line, &start, &error);
    OK(ae_line_search(probe, &line, start, 1, &found, &error));
    ck_assert(found.step == 0 && line.last == 0 && found.loss == start.loss);
}
