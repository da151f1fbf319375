/* For each visible unit of each row, the log of its state's probability given all the others.
 * `inputs` holds the hidden units' net inputs. All matrices are in `signals`, but the RBM's own. */

kernel void conditionals(global const float *rbm, ae_place weights, ae_place bias, global float *signals,
                         ae_place states, ae_place inputs, ae_place out, uint rows, uint visible, uint hidden,
                         uint activation) {
    const uint row = get_global_id(0) / visible, unit = get_global_id(0) % visible;
    if (row >= rows)
        return;
    global const float *own = rbm + weights.offset + (size_t)unit * weights.stride,
                       *net = signals + inputs.offset + (size_t)row * inputs.stride;
    const float flip = 1 - 2 * signals[states.offset + (size_t)row * states.stride + unit];
    floatv gain = 0;
    for (uint j = 0; j < hidden; j += LANES)
        gain +=
            log_mass(activation, load(net + j) + flip * load(own + j)) - log_mass(activation, load(net + j));
    signals[out.offset + (size_t)row * out.stride + unit] =
        -softplus((floatv)(add_lanes(gain) + flip * rbm[bias.offset + unit])).s0;
}
