/* For each visible unit of each row, what the row's log mass would gain if a bit were flipped, or if a unit
 * of a group took the place of the one that is on. `inputs` holds the hidden units' net inputs. */
kernel void conditionals(global const float *rbm, ae_place weights, ae_place bias, global float *signals,
                         ae_place states, ae_place inputs, ae_place out, global const uint *tables,
                         ae_place groups, ae_place kinds, ae_place owners, uint has_groups, uint rows,
                         uint visible, uint hidden, uint activation) {
    const uint row = get_global_id(0) / visible, unit = get_global_id(0) % visible;
    if (row >= rows)
        return;
    global const float *state = signals + states.offset + (size_t)row * states.stride,
                       *net = signals + inputs.offset + (size_t)row * inputs.stride;
    uint rival = unit;
    float on = 1 - 2 * state[unit], off = 0;
    if (has_groups && as_float(tables[kinds.offset + unit]) > 0) {
        global const uint *group = tables + groups.offset + tables[owners.offset + unit];
        const uint first = group[AE_GROUP_FIRST * groups.stride];
        for (uint i = first; i < first + group[AE_GROUP_WIDTH * groups.stride]; i++)
            rival = state[i] > 0.5f ? i : rival;
        on = off = 1;
    }
    global const float *own = rbm + weights.offset + (size_t)unit * weights.stride,
                       *other = rbm + weights.offset + (size_t)rival * weights.stride;
    floatv gain = 0;
    for (uint j = 0; j < hidden; j += LANES)
        gain += log_mass(activation, load(net + j) + (on * load(own + j) - off * load(other + j))) -
                log_mass(activation, load(net + j));
    signals[out.offset + (size_t)row * out.stride + unit] =
        add_lanes(gain) + (on * rbm[bias.offset + unit] - off * rbm[bias.offset + rival]);
}
