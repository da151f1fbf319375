/* The constructors of ops, one for each epilogue. Only they know which port holds what. A `name` labels the
 * op in profiles. */
#ifndef AE_OPS_EPILOGUES_H
#define AE_OPS_EPILOGUES_H

#include "base/random.h"
#include "ops/sources.h"

ae_op ae_op_store(const char *name, ae_source source, ae_matrix out);

/* `out` gets the source plus `addend`. The second adds the source to `out`. */
ae_op ae_op_add(const char *name, ae_source source, ae_matrix addend, ae_matrix out);
ae_op ae_op_accumulate(const char *name, ae_source source, ae_matrix out);

/* Takes a row of offsets away, and multiplies by a row of scales. */
ae_op ae_op_scale(const char *name, ae_source source, ae_matrix offsets, ae_matrix scales, ae_matrix out);

/* Takes `filling` where the source is NaN. */
ae_op ae_op_fill(const char *name, ae_source source, ae_matrix filling, ae_matrix out);

/* `bias` may be no matrix, here and below. */
ae_op ae_op_activate(const char *name, ae_source source, ae_matrix bias, ae_activation activation,
                     ae_matrix out);

/* Also writes the units' states, drawing on `stream` if they are random. */
ae_op ae_op_activate_with_states(const char *name, ae_source source, ae_matrix bias, ae_activation activation,
                                 ae_unit_state state, ae_stream stream, ae_matrix out, ae_matrix states);

/* An output layer: writes its activations, and the loss's gradient at its net inputs. A target that is NaN
 * has none. */
ae_op ae_op_loss_gradient(const char *name, ae_source source, ae_matrix bias, ae_activation activation,
                          ae_loss loss, ae_matrix targets, ae_matrix out, ae_matrix gradient);

/* Multiplies the source by the slope of the function that gave `activations`. The second adds that to `out`.
 */
ae_op ae_op_activation_gradient(const char *name, ae_source source, ae_activation activation,
                                ae_matrix activations, ae_matrix out);
ae_op ae_op_add_activation_gradient(const char *name, ae_source source, ae_activation activation,
                                    ae_matrix activations, ae_matrix out);

/* `out` gets the probabilities, less `targets` if that is a matrix. `totals` gives each logit the log-sum-exp
 * of its group. */
ae_op ae_op_softmax(ae_matrix logits, ae_source totals, ae_matrix targets, ae_matrix out);

/* Parts the values into those that are shown and those that are hidden, where a draw is below its chance.
 * Each output has NaN for the others. */
ae_op ae_op_hide(ae_source draws, ae_matrix chances, ae_matrix values, ae_matrix shown, ae_matrix hidden);

/* `ramps` has a row of centres, one of gains and one of limits. */
ae_op ae_op_ramp(ae_source source, ae_matrix ramps, ae_matrix out);

/* The layer that gives Gaussians their deviations. It writes the gradients at its
 * own net inputs and at the means. */
ae_op ae_op_gaussian_gradient(ae_source source, ae_matrix bias, ae_gaussian_parameters parameters,
                              ae_matrix means, ae_matrix targets, ae_matrix gradient,
                              ae_matrix mean_gradient);

/* For units of several kinds; see AE_GROUP_MEANS. `targets` and `gradient` may be no matrices. The second
 * draws on `stream` only if `has_bits`, and needs `noise` only for Gaussians. */
ae_op ae_op_group_means(ae_source totals, ae_matrix net_inputs, ae_matrix kinds, ae_matrix targets,
                        ae_matrix means, ae_matrix gradient);
ae_op ae_op_group_states(ae_source choices, ae_matrix means, ae_matrix kinds, ae_matrix noise, bool has_bits,
                         ae_stream stream, ae_matrix states);

/* See AE_COUNTS. The last matrices of either list may be none. */
ae_op ae_op_counts(ae_loss loss, ae_matrix totals, ae_matrix shares, ae_matrix counts, ae_matrix log_sizes,
                   ae_matrix residuals, ae_matrix gradient, ae_matrix size_gradient);

/* The first divides values by the deviations of a row of parameters. The second also multiplies the means of
 * such quotients by them, and gives the parameters' gradient where `kinds`, if that is a matrix, has a
 * Gaussian. */
ae_op ae_op_standardise(ae_matrix values, ae_matrix parameters, ae_matrix standardised);
ae_op ae_op_deviation_gradient(ae_matrix values, ae_matrix parameters, ae_matrix means, ae_matrix kinds,
                               ae_matrix standardised, ae_matrix unscaled_means, ae_matrix gradient);

/* Gives each row the length 1. `squares` has their squared lengths. */
ae_op ae_op_normalise(ae_matrix squares, ae_matrix rows);

/* Raises the biases of units that have long been idle; see AE_REVIVE. */
ae_op ae_op_revive(ae_matrix firings, ae_revival rule, ae_matrix idleness, ae_matrix bias);

/* Draws from [0, 1), and normal draws whose standard deviation is `spread`. */
ae_op ae_op_uniform(ae_matrix out, ae_stream stream);
ae_op ae_op_normal(ae_matrix out, ae_stream stream, float spread);

/* Adds such normal draws. */
ae_op ae_op_noise(ae_matrix from, ae_stream stream, float spread, ae_matrix out);

/* Zeroes each element with some chance, and multiplies the others by `gain`. */
ae_op ae_op_mask(const char *name, ae_matrix from, ae_stream stream, float chance, float gain, ae_matrix out);

/* The step's rate times `scaled`, plus its momentum times `kept`. */
ae_op ae_op_blend(ae_matrix scaled, ae_matrix kept, ae_matrix out);

/* Shrinks a batch's summed gradient so that its mean is no longer than `norm`. `squares` has its squared
 * length. */
ae_op ae_op_clip(ae_matrix squares, float norm, ae_matrix gradient);

/* From the batch's sums of logistic units, the cost of each mean straying from `target`, and that cost's
 * slope. */
ae_op ae_op_sparsity(ae_matrix sums, float target, float cost, ae_matrix slopes, ae_matrix costs);

/* Draws states from net inputs that count by `beta` plus `per_rate` times the step's rate. `base` makes up
 * the rest, if it is a matrix. */
ae_op ae_op_temper(ae_matrix net_inputs, ae_matrix base, ae_activation activation, ae_stream stream,
                   float beta, float per_rate, ae_matrix states);

/* The same mixture of net inputs, with nothing drawn. */
ae_op ae_op_temper_inputs(ae_matrix net_inputs, ae_matrix base, float beta, float per_rate, ae_matrix out);

/* Metropolis's rule for exchanging two chains, from their negative energies and the gap between their inverse
 * temperatures. */
ae_op ae_op_accept(ae_matrix warmer, ae_matrix colder, ae_stream stream, float beta_gap, ae_matrix accepted);

/* Exchanges the rows for which `accepted` is not 0. */
ae_op ae_op_swap(ae_matrix accepted, ae_matrix first, ae_matrix second);

/* Moves a parameter down a gradient. Only Adam has a second moment. */
ae_op ae_op_update(const char *name, ae_source gradient, ae_epilogue_kind rule,
                   ae_update_parameters parameters, ae_matrix parameter, ae_matrix first_moment,
                   ae_matrix second_moment);

/* Element first_row + r of the one-row matrix `errors` gets the squared distance between the rows r. */
ae_op ae_op_row_error(ae_matrix outputs, ae_matrix targets, ae_matrix errors);

/* Replaces a matrix with its sum over all ranks. */
ae_op ae_op_all_reduce(ae_matrix matrix);

/* Makes an epilogue draw on a stream. */
void ae_epilogue_set_stream(ae_epilogue *epilogue, ae_stream stream);

#endif
