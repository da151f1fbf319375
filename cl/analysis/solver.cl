/* One turn of Levenberg-Marquardt, with a work group for each row. src/analysis/solver.h describes the
 * matrices.
 */

#define PITCH (MOST_UNKNOWNS + 1)

typedef struct {
    uint rows, unknowns, values;
    uint first_turn, bounded;
    float prior_weight;
    uint trial, outputs, targets, jacobian, prior, best, fitted, normal, state; /* offsets into the buffer */
} problem;

INLINE uint padded(uint count) {
    return divide_up(count, AE_ROW_ALIGN) * AE_ROW_ALIGN;
}

/* The sum of a * b where the target is known. */
INLINE float known_dot(global const float *a, global const float *b, global const float *target,
                       uint values) {
    floatv sum = 0;
    for (uint i = 0; i < values; i += LANES)
        sum += is_known(load(target + i)) ? load(a + i) * load(b + i) : (floatv)0;
    return add_lanes(sum);
}

INLINE float residual_dot(global const float *a, global const float *output, global const float *target,
                          uint values) {
    floatv sum = 0;
    for (uint i = 0; i < values; i += LANES)
        sum += load(a + i) * miss(load(output + i), load(target + i));
    return add_lanes(sum);
}

/* One work item solves L L^T x = b, where b is the row below L, and leaves x there. */
INLINE void substitute(local float *system, uint size) {
    local float *x = system + size * PITCH;
    for (uint i = 0; i < size; i++) {
        for (uint j = 0; j < i; j++)
            x[i] -= system[i * PITCH + j] * x[j];
        x[i] /= system[i * PITCH + i];
    }
    for (uint i = size; i-- > 0;) {
        for (uint j = i + 1; j < size; j++)
            x[i] -= system[j * PITCH + i] * x[j];
        x[i] /= system[i * PITCH + i];
    }
}

kernel void take_turn(global float *all, problem is) {
    local float system[PITCH * PITCH]; /* the lower triangle, and then the gradient */
    local float2 partial[MOST_ITEMS];
    local float verdict[2]; /* whether the trial is taken, and the prior's weight for this row */
    const uint row = get_group_id(0), item = get_local_id(0), items = get_local_size(0), size = is.unknowns;
    const uint narrow = padded(size), wide = padded(is.values);
    global float *trial = all + is.trial + row * narrow, *best = all + is.best + row * narrow;
    global float *normal = all + is.normal + row * padded(size * (size + 1));
    global float *state = all + is.state + row * AE_ROW_ALIGN; /* the cost, and the damping */
    global const float *output = all + is.outputs + row * wide, *target = all + is.targets + row * wide;
    global const float *centre = all + is.prior, *precision = centre + narrow;
#define SLOPES(unknown) (all + is.jacobian + ((unknown) * is.rows + row) * wide)

    floatv squares = 0, gaps = 0;
    for (uint i = item * LANES; i < is.values; i += items * LANES) {
        const floatv difference = miss(load(output + i), load(target + i));
        squares += difference * difference;
        gaps += one_where(~is_known(load(target + i)));
    }
    partial[item] = (float2)(add_lanes(squares), add_lanes(gaps));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item == 0) {
        float2 sums = 0;
        for (uint i = 0; i < items; i++)
            sums += partial[i];
        const float weight = is.prior_weight * sums.y / is.values;
        for (uint i = 0; i < size; i++)
            sums.x += weight * precision[i] * (trial[i] - centre[i]) * (trial[i] - centre[i]);
        const bool helps = is.first_turn || sums.x < state[0];
        state[0] = helps ? sums.x : state[0];
        state[1] = is.first_turn ? 0.01f : clamp(state[1] * (helps ? 0.3f : 5.0f), 1e-6f, 1e6f);
        verdict[0] = helps;
        verdict[1] = weight;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    /* A trial that does not help is dropped, and the equations of the best so far serve again. */
    const uint taken = verdict[0] != 0;
    for (uint i = item; i < taken * is.values; i += items)
        all[is.fitted + row * wide + i] = output[i];
    for (uint i = item; i < taken * size; i += items) {
        best[i] = trial[i];
        normal[size * size + i] = residual_dot(SLOPES(i), output, target, is.values) +
                                  verdict[1] * precision[i] * (trial[i] - centre[i]);
    }
    for (uint pair = item; pair < taken * size * size; pair += items) {
        const uint i = pair / size, j = pair % size;
        if (j <= i)
            normal[pair] =
                known_dot(SLOPES(i), SLOPES(j), target, is.values) + (i == j ? verdict[1] * precision[i] : 0);
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (uint pair = item; pair < size * (size + 1); pair += items) {
        const uint i = pair / size, j = pair % size;
        /* An unknown that presses against its bound is held there, so that the others make up for it. */
        const float slope = normal[size * size + j];
        const bool held = is.bounded && ((best[j] <= 0 && slope > 0) || (best[j] >= 1 && slope < 0));
        system[i * PITCH + j] = i == j ? normal[pair] * (held ? 1e8f : 1 + state[1]) + 1e-20f : normal[pair];
    }

    /* Cholesky, a column at a time. A pivot that fails makes the next trial the best again, which cannot
     * help. */
    for (uint j = 0; j < size; j++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = j + item; i < size; i += items)
            for (uint k = 0; k < j; k++)
                system[i * PITCH + j] -= system[i * PITCH + k] * system[j * PITCH + k];
        barrier(CLK_LOCAL_MEM_FENCE);
        const float pivot = sqrt(system[j * PITCH + j]);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = j + item; i < size; i += items)
            system[i * PITCH + j] = i == j ? pivot : system[i * PITCH + j] / pivot;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item == 0) {
        substitute(system, size);
        for (uint i = 0; i < size; i++) {
            const float next = best[i] - system[size * PITCH + i];
            trial[i] = !isfinite(next) ? best[i] : is.bounded ? clamp(next, 0.0f, 1.0f) : next;
        }
    }
#undef SLOPES
}
