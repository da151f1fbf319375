/* The probabilities that an RBM gives to states, before they are normalised. Its units are logistic or
 * Gaussian.
 *
 * The negative energy is b·v + c·h + v·W·h, less half the square of each Gaussian unit. Masses leave out the
 * factor of root 2 pi that each Gaussian hidden unit brings, since it cancels. */
#ifndef AE_ANALYSIS_ENERGY_H
#define AE_ANALYSIS_ENERGY_H

#include "engine/rows.h"
#include "model/rbm.h"

typedef struct {
    double log_mass;          /* with the other side summed out: the negative free energy */
    double pseudo_likelihood; /* its log; NaN unless it was asked for */
    bool rounded;             /* the row held something besides 0 and 1, for logistic units */
} ae_state_mass;

typedef struct {
    bool hidden; /* the rows are hidden states, and not visible ones */
    bool pseudo; /* for logistic visible units */
    bool (*take)(void *user, size_t first, size_t count, const ae_state_mass *masses, ae_error *error);
    void *user;
} ae_mass_request;

bool ae_rbm_masses(const ae_rbm *rbm, const ae_rows *rows, ae_mass_request request, ae_error *error);

/* Of one unit with this net input, and the factor that the visible side's masses have in common. */
double ae_unit_log_mass(ae_activation units, double input);
double ae_visible_log_factor(const ae_rbm *rbm);

#endif
