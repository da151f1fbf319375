/* A top-k training step after its selection, in five launches. src/engine/gpu/top_k_launches.c says which ops
 * they stand for.
 *
 * ROWS, WIDTH, UNITS and ACTIVE are the step's sizes, and REVIVES is 0 or 1. A group has ITEMS work items,
 * each with one vector of a row, and goes along a wider row in several passes. Every sum has a fixed order.
 */

#define VECTORS ((WIDTH + 3) / 4)
#define PASSES ((VECTORS + ITEMS - 1) / ITEMS)
#define MARK_WORDS ((ROWS + 31) / 32)

typedef struct {
    ae_top_k_record of;
    ae_step step;
    global float *workspace, *parameters, *moments, *scratch, *errors;
    global element *operands;
} top_k;

#define TOP_K_KERNEL(name, items)                                                                            \
    kernel __attribute__((reqd_work_group_size(items, 1, 1))) void name(                                     \
        uint step_number, global const ae_step *steps, const ae_top_k_record record,                         \
        global float *workspace, global float *parameters, global float *moments, global float *scratch,     \
        global float *errors, global element *operands, volatile global uint *failures)
#define OPEN_TOP_K                                                                                           \
    ((top_k){record, steps[step_number], workspace, parameters, moments, scratch, errors, operands})

INLINE global float *floats(global float *buffer, ae_place place, uint row) {
    return buffer + place.offset + (size_t)row * place.stride;
}

INLINE global uint *words(global float *buffer, ae_place place, uint row) {
    return (global uint *)floats(buffer, place, row);
}

/* A work item past the row's end reads its last vector again, and stores nothing. */
INLINE bool is_in_row(uint pass) {
    return VECTORS % ITEMS == 0 || pass * ITEMS + get_local_id(0) < VECTORS;
}

INLINE uint column_in(uint pass) {
    return 4 * (is_in_row(pass) ? pass * ITEMS + (uint)get_local_id(0) : VECTORS - 1);
}

/* ---- Operands. In bf16 the sparse products read packed copies too, which halves their traffic. ---- */

#if BF16
typedef uint2 operand_vector;

INLINE uint2 load_operand(const top_k *self, global float *buffer, ae_place place, uint row, uint column) {
    return *(global const uint2 *)packed_at(self->operands, place, row, column);
}

INLINE float4 widened(uint2 pairs) {
    return as_float4((uint4)(pairs.x << 16, pairs.x & 0xffff0000, pairs.y << 16, pairs.y & 0xffff0000));
}

/* With the same instructions, the compiler would keep the first result, in twice as many registers. */
INLINE float4 widened_again(uint2 pairs) {
    uint x, y, z, w;
    __asm__("prmt.b32 %0, %4, 0, 0x1044; prmt.b32 %1, %4, 0, 0x3244; prmt.b32 %2, %5, 0, 0x1044; prmt.b32 "
            "%3, %5, 0, 0x3244;"
            : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
            : "r"(pairs.x), "r"(pairs.y));
    return as_float4((uint4)(x, y, z, w));
}
#else
typedef float4 operand_vector;
#define widened_again widened

INLINE float4 load_operand(const top_k *self, global float *buffer, ae_place place, uint row, uint column) {
    return load(floats(buffer, place, row) + column);
}

INLINE float4 widened(float4 vector) {
    return vector;
}
#endif

/* Parameters and moments pass through the cache once a step, and these keep them from pushing the operands
 * out. */
INLINE float4 load_once(global const float *address) {
#if PTX
    float x, y, z, w;
    __asm__ volatile("ld.global.cs.v4.f32 {%0, %1, %2, %3}, [%4];"
                     : "=f"(x), "=f"(y), "=f"(z), "=f"(w)
                     : "l"(address));
    return (float4)(x, y, z, w);
#else
    return load(address);
#endif
}

INLINE void store_once(global float *address, float4 vector) {
#if PTX
    __asm__ volatile("st.global.cs.v4.f32 [%4], {%0, %1, %2, %3};"
                     :
                     : "f"(vector.x), "f"(vector.y), "f"(vector.z), "f"(vector.w), "l"(address)
                     : "memory");
#else
    store(address, vector);
#endif
}

INLINE void store_copy(const top_k *self, ae_place place, uint row, uint column, float4 vector) {
    if (place.packed)
        store_packed(packed_at(self->operands, place, row, column), vector);
}

INLINE void store_weights(const top_k *self, ae_place place, uint row, uint column, float4 vector) {
    store_once(floats(self->parameters, place, row) + column, vector);
    store_copy(self, place, row, column, vector);
}

/* ---- Sums over a group ---- */

INLINE float add_local(local const float *values, uint count) {
    float4 sum = 0;
    UNROLL for (uint i = 0; i < count; i += 4) {
        sum += *(local const float4 *)(values + i);
    }
    return add_lanes(sum);
}

typedef struct {
    float terms[ITEMS], parts[FEW_PARTS];
} __attribute__((aligned(16))) group_sum;

INLINE float add_over_group(float term, local group_sum *shared) {
    const uint item = get_local_id(0);
    shared->terms[item] = term;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < FEW_PARTS)
        shared->parts[item] = add_local(shared->terms + item * (ITEMS / FEW_PARTS), ITEMS / FEW_PARTS);
    barrier(CLK_LOCAL_MEM_FENCE);
    return add_local(shared->parts, FEW_PARTS);
}

/* ---- Decoding. A group has a row of the batch. ---- */

/* The decoder's rows that stay in registers between the forward and the backward product. */
#define HELD (BF16 ? 32 : 16)
#define LAST_HELD ((ACTIVE - 1) / HELD * HELD)

INLINE void hold_rows(const top_k *self, global const float *columns, uint first, uint column,
                      operand_vector *held) {
    UNROLL for (uint i = 0; i < HELD; i++) {
        const uint unit = max((uint)columns[min(first + i, ACTIVE - 1U)], 1U) - 1;
        held[i] = load_operand(self, self->parameters, self->of.decoder.value, unit, column);
    }
}

/* Gives the row's delta and error, and the deltas at its entries. It also marks those in their units' rows.
 */
TOP_K_KERNEL(decode_rows, ITEMS) {
    local float terms[HELD][ITEMS + 4] __attribute__((aligned(16)));
    local group_sum shared;
    const top_k self = OPEN_TOP_K;
    const uint row = get_group_id(0), item = get_local_id(0);
    const bool in_batch = row < self.step.rows;
    global const float *columns = floats(workspace, record.columns, row),
                       *values = floats(workspace, record.values, row);
    global float *code_delta = floats(workspace, record.code_delta, row);
    float error = 0;
    _Pragma("unroll 1") for (uint pass = 0; pass < PASSES; pass++) {
        const uint column = column_in(pass);
        const float4 target = load(floats(workspace, record.target, row) + column),
                     bias = load(floats(parameters, record.output_bias.value, 0) + column);
        operand_vector held[HELD];
        float4 sum = 0;
        _Pragma("unroll 1") for (uint first = 0; first <= LAST_HELD; first += HELD) {
            hold_rows(&self, columns, first, column, held);
            UNROLL for (uint i = 0; i < HELD; i++) {
                sum += (first + i < ACTIVE ? values[min(first + i, ACTIVE - 1U)] : 0) * widened(held[i]);
            }
        }
        const float4 missed = in_batch && is_in_row(pass) ? miss(sum + bias, target) : (float4)0;
        error += add_lanes(missed * missed);
        if (is_in_row(pass)) {
            store(floats(workspace, record.delta, row) + column, 2 * missed);
            store_copy(&self, record.delta, row, column, 2 * missed);
        }
        _Pragma("unroll 1") for (int first = LAST_HELD; first >= 0; first -= HELD) {
            if (first < LAST_HELD)
                hold_rows(&self, columns, first, column, held);
            UNROLL for (uint i = 0; i < HELD; i++) {
                terms[i][item] = dot(2 * missed, widened_again(held[i]));
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            if (item < HELD && first + item < ACTIVE)
                code_delta[first + item] =
                    (pass ? code_delta[first + item] : 0) + add_local(terms[item], ITEMS);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
    for (uint entry = item; entry < ACTIVE && columns[entry] != 0; entry += ITEMS) {
        const uint unit = (uint)columns[entry] - 1;
        atomic_or(words(workspace, record.marks, unit) + row / 32, 1U << row % 32);
        atomic_inc(words(scratch, record.firings, 0) + unit);
    }
    error = add_over_group(error, &shared);
    if (item == 0 && in_batch)
        floats(errors, record.errors, 0)[self.step.first_row + row] = error;
}

/* ---- Listing. A work item has an entry, whose place in its unit's list is the number of marks before its
 * own. The first entry of a long list claims room for the sums of its segments. ---- */

TOP_K_KERNEL(list_entries, GROUP_SIZE) {
    const uint entry = get_global_id(0), row = entry / ACTIVE,
               listed = row < ROWS ? (uint)floats(workspace, record.columns, row)[entry % ACTIVE] : 0;
    if (!listed)
        return;
    const uint unit = listed - 1, segments = words(scratch, record.firings, 0)[unit] / SEGMENT_LENGTH;
    global const uint *marks = words(workspace, record.marks, unit);
    uint place = popcount(marks[row / 32] & ((1U << row % 32) - 1));
    for (uint first = 0; first < row / 32; first += AE_ROW_ALIGN) {
        UNROLL for (uint i = 0; i < AE_ROW_ALIGN; i += 4) {
            const uint4 four = popcount(*(global const uint4 *)(marks + first + i)),
                        before = LANE_NUMBERS < (int)(row / 32 - first - i) ? four : (uint4)0;
            place += before.x + before.y + before.z + before.w;
        }
    }
    words(workspace, record.lists, unit)[place] = entry;
    if (place || !segments)
        return;
    const uint first = words(scratch, record.first_segments, 0)[unit] =
        atomic_add(words(scratch, record.segment_count, 0), segments);
    for (uint i = 0; i < segments; i++)
        words(scratch, record.segment_units, 0)[first + i] = unit;
}

/* ---- Gradients and updates ---- */

typedef struct {
    float4 encoder, decoder;
    float bias;
} unit_gradient;

/* Of `count` entries of a list, which starts at a multiple of four. */
INLINE unit_gradient gradient_of(const top_k *self, global const uint *list, uint count, uint column) {
    unit_gradient sum = {0};
    uint4 next = count ? *(global const uint4 *)list : (uint4)0;
    _Pragma("unroll 1") for (uint first = 0; first < count; first += 4) {
        const uint entries[4] = {next.x, next.y, next.z, next.w};
        next = *(global const uint4 *)(list + min(first + 4, (count - 1) / 4 * 4));
        operand_vector inputs[4], deltas[4];
        float values[4], code_deltas[4];
        UNROLL for (uint i = 0; i < 4; i++) {
            const uint entry = first + i < count ? entries[i] : entries[0], row = entry / ACTIVE;
            inputs[i] = load_operand(self, self->workspace, self->of.gradient_input, row, column);
            deltas[i] = load_operand(self, self->workspace, self->of.delta, row, column);
            values[i] = floats(self->workspace, self->of.values, row)[entry % ACTIVE];
            code_deltas[i] = floats(self->workspace, self->of.code_delta, row)[entry % ACTIVE];
        }
        UNROLL for (uint i = 0; i < 4; i++) {
            const float code_delta = first + i < count ? code_deltas[i] : 0;
            sum.encoder += code_delta * widened(inputs[i]);
            sum.decoder += (first + i < count ? values[i] : 0) * widened(deltas[i]);
            sum.bias += code_delta;
        }
    }
    return sum;
}

INLINE global float *adam_input(const top_k *self, ae_adam_parameter of, uint port, uint row) {
    return port ? floats(self->moments, of.moments[port - 1], row) : floats(self->parameters, of.value, row);
}

/* Unlike a load, this needs no registers while the gradient is added up. */
INLINE void prefetch_parameter(const top_k *self, ae_adam_parameter of, uint row, uint column) {
#if PTX
    UNROLL for (uint port = 0; port < AE_PORTS; port++) {
        __asm__ volatile("prefetch.global.L2 [%0];" : : "l"(adam_input(self, of, port, row) + column));
    }
#endif
}

INLINE void fetch_parameter(const top_k *self, ae_adam_parameter of, uint row, uint column, float4 *in) {
    UNROLL for (uint port = 0; port < AE_PORTS; port++) {
        in[port] = load_once(adam_input(self, of, port, row) + column);
    }
}

/* Stores the moments, and gives the parameter. */
INLINE float4 descend(const top_k *self, ae_adam_parameter of, uint row, uint column, float4 sum,
                      const float4 *in) {
    float4 out[AE_PORTS];
    adam(of.rule, &self->step, sum * (1.0f / whole_batch(&self->step)), in, out);
    store_once(adam_input(self, of, 1, row) + column, out[1]);
    store_once(adam_input(self, of, 2, row) + column, out[2]);
    return out[0];
}

INLINE void add_up_segment(const top_k *self, uint segment) {
    const uint unit = words(self->scratch, self->of.segment_units, 0)[segment],
               skipped = segment - words(self->scratch, self->of.first_segments, 0)[unit];
    _Pragma("unroll 1") for (uint pass = 0; pass < PASSES && is_in_row(pass); pass++) {
        const uint column = column_in(pass);
        const unit_gradient sum =
            gradient_of(self, words(self->workspace, self->of.lists, unit) + skipped * SEGMENT_LENGTH,
                        SEGMENT_LENGTH, column);
        store(floats(self->scratch, self->of.segment_sums, 2 * segment) + column, sum.encoder);
        store(floats(self->scratch, self->of.segment_sums, 2 * segment + 1) + column, sum.decoder);
        if (column == 0)
            floats(self->scratch, self->of.segment_biases, 0)[segment] = sum.bias;
    }
}

INLINE void update_output_bias(const top_k *self, uint column, local group_sum *shared) {
    float4 own = 0, in[AE_PORTS];
    _Pragma("unroll 8") for (uint row = get_local_id(0); row < ROWS; row += ITEMS) {
        own += load(floats(self->workspace, self->of.delta, row) + column);
    }
    const float4 sum = (float4)(add_over_group(own.x, shared), add_over_group(own.y, shared),
                                add_over_group(own.z, shared), add_over_group(own.w, shared));
    if (get_local_id(0) == 0) {
        fetch_parameter(self, self->of.output_bias, 0, column, in);
        store(adam_input(self, self->of.output_bias, 0, 0) + column,
              descend(self, self->of.output_bias, 0, column, sum, in));
    }
}

/* The first groups have a vector of the output's bias each, and the others a segment. */
TOP_K_KERNEL(add_up_segments, ITEMS) {
    local group_sum shared;
    const top_k self = OPEN_TOP_K;
    const uint group = get_group_id(0);
    if (group < VECTORS)
        update_output_bias(&self, 4 * group, &shared);
    else if (group - VECTORS < *words(scratch, record.segment_count, 0))
        add_up_segment(&self, group - VECTORS);
}

INLINE unit_gradient whole_gradient(const top_k *self, uint unit, uint firings, uint column) {
    const uint segments = firings / SEGMENT_LENGTH;
    unit_gradient sum =
        gradient_of(self, words(self->workspace, self->of.lists, unit) + segments * SEGMENT_LENGTH,
                    firings % SEGMENT_LENGTH, column);
    _Pragma("unroll 2") for (uint i = 0; i < segments; i++) {
        const uint segment = words(self->scratch, self->of.first_segments, 0)[unit] + i;
        sum.encoder += load(floats(self->scratch, self->of.segment_sums, 2 * segment) + column);
        sum.decoder += load(floats(self->scratch, self->of.segment_sums, 2 * segment + 1) + column);
        sum.bias += floats(self->scratch, self->of.segment_biases, 0)[segment];
    }
    return sum;
}

/* A group has a unit. The last vector of its direction stays in a register until the length is known. */
TOP_K_KERNEL(update_units, ITEMS) {
    local group_sum shared;
    const top_k self = OPEN_TOP_K;
    const uint unit = get_group_id(0), item = get_local_id(0),
               firings = words(scratch, record.firings, 0)[unit];
    global float *direction = floats(parameters, record.decoder.value, unit);
    float4 last = 0;
    float squares = 0;
    _Pragma("unroll 1") for (uint pass = 0; pass < PASSES && is_in_row(pass); pass++) {
        const uint column = column_in(pass);
        float4 encoder[AE_PORTS], decoder[AE_PORTS];
        prefetch_parameter(&self, record.encoder, unit, column);
        prefetch_parameter(&self, record.decoder, unit, column);
        const unit_gradient sum = whole_gradient(&self, unit, firings, column);
        fetch_parameter(&self, record.encoder, unit, column, encoder);
        fetch_parameter(&self, record.decoder, unit, column, decoder);
        store_weights(&self, record.encoder.value, unit, column,
                      descend(&self, record.encoder, unit, column, sum.encoder, encoder));
        last = descend(&self, record.decoder, unit, column, sum.decoder, decoder);
        if (pass + 1 < PASSES)
            store(direction + column, last);
        squares += dot(last, last);
        if (column == 0)
            floats(scratch, record.bias_gradients, 0)[unit] = sum.bias;
    }
    squares = add_over_group(squares, &shared);
    for (uint pass = 0; pass < PASSES && is_in_row(pass); pass++) {
        const float4 vector = pass + 1 < PASSES ? load(direction + column_in(pass)) : last;
        store_weights(&self, record.decoder.value, unit, column_in(pass),
                      squares > 0 ? vector * (1 / sqrt(squares)) : vector);
    }
    for (uint word = item; firings && word < MARK_WORDS; word += ITEMS)
        words(workspace, record.marks, unit)[word] = 0;
}

/* A work item has four units. */
TOP_K_KERNEL(update_code_biases, GROUP_SIZE) {
    const top_k self = OPEN_TOP_K;
    const uint column = 4 * get_global_id(0);
    if (column >= UNITS)
        return;
    global uint4 *firings = (global uint4 *)(words(scratch, record.firings, 0) + column);
    global float *idleness = floats(parameters, record.idleness, 0) + column;
    const int4 is_unit = LANE_NUMBERS < (int)(UNITS - column);
    float4 in[AE_PORTS];
    fetch_parameter(&self, record.code_bias, 0, column, in);
    float4 bias = descend(&self, record.code_bias, 0, column,
                          load(floats(scratch, record.bias_gradients, 0) + column), in);
    if (REVIVES) {
        const float4 before[2] = {load(idleness), bias};
        float4 after[2];
        revive(record.revival, whole_batch(&self.step), convert_float4(*firings), before, after);
        store(idleness, is_unit ? after[0] : (float4)0);
        bias = is_unit ? after[1] : (float4)0;
    }
    store(adam_input(&self, record.code_bias, 0, 0) + column, bias);
    *firings = 0;
    if (column == 0)
        *words(scratch, record.segment_count, 0) = 0;
}
