/* Kernels that each run one op in a launch of its own. src/engine/gpu/op_launches.c chooses them.
 *
 * Sparse ops spend their time waiting for loads. The kernel for tiles has the registers of a product, and so
 * few work items to hide that behind. These are small, since their source and epilogue are constants. */

#define OP_ARGUMENTS                                                                                         \
    uint step_number, global const ae_step *steps, const ae_record record, global element *operands,         \
        global float *a0, global float *a1, global float *b0, global float *b1, global float *in0,           \
        global float *in1, global float *in2, global float *out0, global float *out1, global float *out2

/* Each matrix is an argument of its own, so its slot is a constant too. */
INLINE ae_record specialised(ae_record op, uint source, uint epilogue) {
    op.source = source;
    op.epilogue.kind = epilogue;
    UNROLL for (uint term = 0; term < 2; term++) {
        op.a[term].slot = term;
        op.b[term].slot = 2 + term;
    }
    UNROLL for (uint port = 0; port < AE_PORTS; port++) {
        op.in[port].slot = 4 + port;
        op.out[port].slot = 4 + AE_PORTS + port;
    }
    return op;
}

typedef struct {
    ae_record op;
    buffers all;
    ae_step step;
    global element *operands;
} op_launch;

/* A kernel for a source that the program lacks is left empty. */
#define OP_KERNEL(name, items, source, epilogue, memory_type, run)                                           \
    kernel __attribute__((reqd_work_group_size(items, 1, 1))) void name(OP_ARGUMENTS) {                      \
        local memory_type memory;                                                                            \
        const op_launch launch = {specialised(record, source, epilogue),                                     \
                                  {{a0, a1, b0, b1, in0, in1, in2, out0, out1, out2}},                       \
                                  steps[step_number],                                                        \
                                  operands};                                                                 \
        if (HAS(SOURCES, source))                                                                            \
            run(&launch, &memory);                                                                           \
    }

/* ---- A work item for each vector ---- */

/* As multiply_entries, but the next four entries are loaded while the rows of these four are. */
INLINE float4 multiply_list(global const float *columns, global const float *values, uint length, matrix b,
                            uint column) {
    const uint last = (length - 1) / 4 * 4;
    float4 sum = 0, listed = load(columns), factors = load(values);
    bool more = true;
    _Pragma("unroll 1") for (uint first = 0; more && first <= last; first += 4) {
        const uint next = min(first + 4, last);
        const float4 next_listed = load(columns + next), next_factors = load(values + next);
        const bool x = listed.x != 0, y = x && listed.y != 0, z = y && listed.z != 0, w = z && listed.w != 0;
        const float4 rows[4] = {
            load(at(b, x ? (uint)listed.x - 1 : 0, column)), load(at(b, y ? (uint)listed.y - 1 : 0, column)),
            load(at(b, z ? (uint)listed.z - 1 : 0, column)), load(at(b, w ? (uint)listed.w - 1 : 0, column))};
        sum = sum + (x ? factors.x : 0) * rows[0] + (y ? factors.y : 0) * rows[1] +
              (z ? factors.z : 0) * rows[2] + (w ? factors.w : 0) * rows[3];
        more = w;
        listed = next_listed;
        factors = next_factors;
    }
    return sum;
}

INLINE void run_vector(const op_launch *launch, local uint *unused) {
    const ae_record *op = &launch->op;
    const uint vectors = divide_up(op->columns, 4), row = (uint)get_global_id(0) / vectors,
               column = (uint)get_global_id(0) % vectors * 4;
    if (row >= op->rows)
        return;
    const ports self = open_ports(op, &launch->all, &launch->step);
    global const float *from = source_row(op, &launch->all, &launch->step, row);
    float4 in[AE_PORTS];
    fetch_inputs(&self, row, column, in);
    const float4 sum =
        op->source == AE_FROM_SPARSE_PRODUCT
            ? multiply_list(from, row_of(&launch->all, op->b[1], row), op->parameters.sparse.length,
                            locate(&launch->all, op->b[0]), column)
            : read_any_source(op, &launch->all, &launch->step, op->source, from, row, column);
    finish_vector(self.epilogue.kind, op, &self, launch->operands, row, column, sum, in);
}

OP_KERNEL(sparse_product, LIST_GROUP_SIZE, AE_FROM_SPARSE_PRODUCT, AE_STORE, uint, run_vector)
OP_KERNEL(sparse_forward, LIST_GROUP_SIZE, AE_FROM_SPARSE_PRODUCT, AE_ACTIVATE, uint, run_vector)
OP_KERNEL(sparse_loss, LIST_GROUP_SIZE, AE_FROM_SPARSE_PRODUCT, AE_LOSS_GRADIENT, uint, run_vector)
OP_KERNEL(sparse_update, LIST_GROUP_SIZE, AE_FROM_SPARSE_PRODUCT, AE_ADAM_UPDATE, uint, run_vector)
OP_KERNEL(gather_rows, GROUP_SIZE, AE_FROM_ROWS, AE_STORE, uint, run_vector)
OP_KERNEL(clear, GROUP_SIZE, AE_FROM_NOTHING, AE_STORE, uint, run_vector)
OP_KERNEL(normalise, GROUP_SIZE, AE_FROM_FIRST_COLUMN, AE_NORMALISE, uint, run_vector)
OP_KERNEL(revive_units, GROUP_SIZE, AE_FROM_MATRIX, AE_REVIVE, uint, run_vector)

/* ---- A work item for each entry ---- */

INLINE void run_entry(const op_launch *launch, local uint *unused) {
    const ae_record *op = &launch->op;
    const uint row = (uint)get_global_id(0) / op->columns, entry = (uint)get_global_id(0) % op->columns;
    if (row < op->rows && row_of(&launch->all, op->a[0], row)[entry] != 0)
        scatter_entry(op, &launch->all, row, entry);
}

OP_KERNEL(mark_entries, GROUP_SIZE, AE_FROM_MARKS, AE_STORE, uint, run_entry)
OP_KERNEL(transpose_entries, GROUP_SIZE, AE_FROM_TRANSPOSITION, AE_STORE, uint, run_entry)

/* ---- Several work items for each element ---- */

typedef struct {
    float parts[GROUP_SIZE + GROUP_SIZE / WARP_SIZE], elements[GROUP_SIZE / FEW_PARTS];
    uchar goes_on[GROUP_SIZE]; /* a list, past this part */
} partial_results;

INLINE float part_of_maximum(const op_launch *launch, uint row, uint column, uint part) {
    const uint chunk = launch->op.parameters.sparse.chunk, start = column * chunk,
               end = min(start + chunk, launch->op.parameters.sparse.length);
    global const float *values = row_of(&launch->all, launch->op.a[0], row);
    float4 most = 0;
    for (uint first = start + 4 * part; first < end; first += 4 * 4 * FEW_PARTS) {
        UNROLL for (uint i = 0; i < 4; i++) {
            const float4 next = load(values + min(first + 4 * i * FEW_PARTS, (end - 1) / 4 * 4));
            most = LARGER(next, most);
        }
    }
    return largest_lane(most);
}

INLINE float part_of_sampled_product(const op_launch *launch, uint row, uint column, uint part) {
    const ae_record *op = &launch->op;
    const uint listed = (uint)row_of(&launch->all, op->a[0], row)[column],
               vectors = listed ? divide_up(op->parameters.sparse.length, 4) : 0;
    global const float *own = row_of(&launch->all, op->b[1], row),
                       *other = row_of(&launch->all, op->b[0], max(listed, 1U) - 1);
    float4 sum = 0;
    for (uint first = part; first < vectors; first += 6 * WARP_SIZE) {
        UNROLL for (uint i = 0; i < 6; i++) {
            const uint vector = first + i * WARP_SIZE, place = 4 * min(vector, vectors - 1);
            sum += (vector < vectors ? 1.0f : 0.0f) * load(own + place) * load(other + place);
        }
    }
    return add_lanes(sum);
}

/* A part cannot know whether the list has ended before it, and may add up entries that do not count. */
INLINE float part_of_list(const op_launch *launch, uint column, uint part, bool *goes_on) {
    const ae_record *op = &launch->op;
    const uint length = op->parameters.sparse.length,
               share = divide_up(length, FEW_PARTS * AE_ROW_ALIGN) * AE_ROW_ALIGN;
    return add_entries(op, &launch->all, column, part * share, min((part + 1) * share, length), goes_on);
}

INLINE float part_of(const op_launch *launch, uint row, uint column, uint part, bool *goes_on) {
    const ae_record *op = &launch->op;
    return op->source == AE_FROM_CHUNK_MAXIMA      ? part_of_maximum(launch, row, column, part)
           : op->source == AE_FROM_SAMPLED_PRODUCT ? part_of_sampled_product(launch, row, column, part)
           : op->source == AE_FROM_SPARSE_SUMS     ? part_of_list(launch, column, part, goes_on)
           : op->source == AE_FROM_ROW_ERROR       ? sum_row_error(op, &launch->all, row, part, WARP_SIZE)
                                             : sum_row(op, &launch->all, &launch->step, row, part, WARP_SIZE);
}

INLINE float join(const ae_record *op, float a, float b) {
    return op->source == AE_FROM_CHUNK_MAXIMA ? LARGER(a, b)
           : op->source == AE_FROM_ROW_SUM    ? join_parts(op->parameters.row_sum.reduction, a, b)
                                              : a + b;
}

INLINE void finish_sum(const op_launch *launch, uint row, uint column, float4 sum) {
    const ports self = open_ports(&launch->op, &launch->all, &launch->step);
    float4 in[AE_PORTS];
    fetch_inputs(&self, row, column, in);
    finish_vector(self.epilogue.kind, &launch->op, &self, launch->operands, row, column, sum, in);
}

/* Rows are padded to whole vectors, unless they have one element. The parts skip a word after each warp, so
 * that the work items which join them read different banks. */
INLINE void run_in_parts(const op_launch *launch, local partial_results *results) {
    const ae_record *op = &launch->op;
    const uint parts = op->source == AE_FROM_CHUNK_MAXIMA || op->source == AE_FROM_SPARSE_SUMS ? FEW_PARTS
                                                                                               : WARP_SIZE,
               width = op->columns == 1 ? 1 : divide_up(op->columns, 4) * 4, item = get_local_id(0),
               first = get_group_id(0) * (GROUP_SIZE / parts);
    uint row = (first + item / parts) / width, column = (first + item / parts) % width;
    bool goes_on = true;
    results->parts[item + item / WARP_SIZE] =
        row < op->rows && column < op->columns ? part_of(launch, row, column, item % parts, &goes_on) : 0;
    results->goes_on[item] = goes_on;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < GROUP_SIZE / parts) {
        local const float *own = results->parts + item * parts + item * parts / WARP_SIZE;
        float joined = own[0];
        goes_on = true;
        for (uint i = 1; i < parts; i++) {
            goes_on &= op->source != AE_FROM_SPARSE_SUMS || results->goes_on[item * parts + i - 1];
            joined = goes_on ? join(op, joined, own[i]) : joined;
        }
        results->elements[item] = joined;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    row = (first + item) / width;
    column = (first + item) % width;
    if (item >= GROUP_SIZE / parts || row >= op->rows || column % 4)
        return;
    if (op->source != AE_FROM_ROW_ERROR)
        finish_sum(launch, row, column,
                   width == 1 ? (float4)results->elements[item] : vload4(0, results->elements + item));
    else if (row < launch->step.rows)
        locate(&launch->all, op->out[0]).start[launch->step.first_row + row] = results->elements[item];
}

OP_KERNEL(chunk_maxima, GROUP_SIZE, AE_FROM_CHUNK_MAXIMA, AE_STORE, partial_results, run_in_parts)
OP_KERNEL(sampled_product, GROUP_SIZE, AE_FROM_SAMPLED_PRODUCT, AE_STORE, partial_results, run_in_parts)
OP_KERNEL(sparse_sums, GROUP_SIZE, AE_FROM_SPARSE_SUMS, AE_STORE, partial_results, run_in_parts)
OP_KERNEL(update_by_sparse_sums, GROUP_SIZE, AE_FROM_SPARSE_SUMS, AE_ADAM_UPDATE, partial_results,
          run_in_parts)
OP_KERNEL(row_sums, GROUP_SIZE, AE_FROM_ROW_SUM, AE_STORE, partial_results, run_in_parts)
OP_KERNEL(row_errors, GROUP_SIZE, AE_FROM_ROW_ERROR, AE_STORE, partial_results, run_in_parts)

/* ---- The largest values. A group of one warp has a row, and runs select_largest's tournament. ---- */

/* The largest of the lanes' values, which are not negative, and so in the order of their bits. */
INLINE uint largest_of_lanes(uint value, local uint *shared) {
#if PTX
    __asm__ volatile("redux.sync.max.u32 %0, %0, -1;" : "+r"(value));
#else
    barrier(CLK_LOCAL_MEM_FENCE);
    shared[get_local_id(0)] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint lane = 0; lane < WARP_SIZE; lane++)
        value = max(value, shared[lane]);
#endif
    return value;
}

/* A lane reads and writes only the values whose place is its number, plus a multiple of WARP_SIZE. */
INLINE leaders find_leaders_together(global const float *values, uint count, local uint *shared) {
    leaders own = {0};
    for (uint first = get_local_id(0); first < count; first += 4 * WARP_SIZE) {
        UNROLL for (uint i = 0; i < 4; i++) {
            const uint place = first + i * WARP_SIZE;
            const float loaded = values[place < count ? place : first], next = place < count ? loaded : 0;
            own = next > own.largest ? (leaders){next, own.largest, place}
                                     : (leaders){own.largest, LARGER(next, own.second), own.place};
        }
    }
    const float largest = as_float(largest_of_lanes(as_uint(own.largest), shared));
    const uint place = ~largest_of_lanes(own.largest == largest ? ~own.place : 0, shared);
    return (leaders){
        largest, as_float(largest_of_lanes(as_uint(own.place == place ? own.second : own.largest), shared)),
        place};
}

typedef struct {
    uint lanes[WARP_SIZE];
} warp_values;

INLINE void run_largest(const op_launch *launch, local warp_values *shared) {
    const ae_record *op = &launch->op;
    const uint length = op->parameters.sparse.length, chunk = op->parameters.sparse.chunk,
               row = get_group_id(0);
    global float *candidates = at(locate(&launch->all, op->a[0]), row, 0),
                 *maxima = at(locate(&launch->all, op->b[0]), row, 0);
    for (uint slot = 0; slot < op->parameters.sparse.most; slot++) {
        const uint best = find_leaders_together(maxima, divide_up(length, chunk), shared->lanes).place,
                   start = best * chunk;
        const leaders own =
            find_leaders_together(candidates + start, min(chunk, length - start), shared->lanes);
        if (get_local_id(0) == own.place % WARP_SIZE)
            candidates[start + own.place] = 0;
        if (get_local_id(0) == best % WARP_SIZE) {
            maxima[best] = own.second;
            *at(locate(&launch->all, op->out[0]), row, slot) = own.largest;
            *at(locate(&launch->all, op->out[1]), row, slot) = own.largest > 0 ? start + own.place + 1 : 0;
        }
    }
}

OP_KERNEL(largest_values, WARP_SIZE, AE_FROM_LARGEST, AE_STORE, warp_values, run_largest)
