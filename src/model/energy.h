/* The probabilities that an RBM gives to states, before they are normalised. Its units are logistic, Gaussian
 * or in softmax groups.
 *
 * The negative energy is b·v + c·h + v·W·h, less half the square of each Gaussian unit. Masses leave out the
 * factor of root 2 pi that each Gaussian hidden unit brings, since it cancels. */
#ifndef AE_MODEL_ENERGY_H
#define AE_MODEL_ENERGY_H

#include "engine/rows.h"
#include "model/rbm.h"

typedef struct {
    double log_mass;          /* with the other side summed out: the negative free energy */
    double pseudo_likelihood; /* its log; NaN unless it was asked for */
    bool rounded;             /* the row held something besides 0 and 1, for logistic units */
} ae_state_mass;

typedef struct {
    bool hidden; /* the rows are hidden states, and not visible ones */
    bool pseudo; /* of the visible units that are not Gaussian, if there are any */
    bool (*take)(void *user, size_t first, size_t count, const ae_state_mass *masses, ae_error *error);
    void *user;
} ae_mass_request;

bool ae_rbm_masses(const ae_rbm *rbm, const ae_rows *rows, ae_mass_request request, ae_error *error);

/* The rows' mean log pseudo-likelihood. */
bool ae_rbm_pseudo_likelihood(const ae_rbm *rbm, const ae_rows *rows, double *mean, ae_error *error);

static inline bool ae_has_pseudo_likelihood(const ae_rbm *rbm) {
    return rbm->hidden != AE_RECTIFIED &&
           (rbm->groups ? rbm->groups->gaussian_count < rbm->groups->units : rbm->visible == AE_LOGISTIC);
}

/* Of one unit with this net input, and of all visible units with these. */
double ae_unit_log_mass(ae_activation units, double input);
double ae_visible_log_mass(const ae_rbm *rbm, const float *inputs);

/* The factor that the visible side's masses have in common, for the units and not for the data that they
 * stand for. */
double ae_visible_log_factor(const ae_rbm *rbm);

#endif
