/* Sorting codes into bins around centres, and searching them. A code is WORDS words: floats padded with zeros
 * to whole vectors, or packed bits if BITS is 1. Nothing is atomic, so every order is fixed. */

/* Squared, for floats. */
INLINE float distance_between(global const uint *a, global const uint *b) {
#if BITS
    uint sum = 0;
    for (uint i = 0; i < WORDS; i += 2)
        sum += popcount(*(global const ulong *)(a + i) ^ *(global const ulong *)(b + i));
    return sum;
#else
    floatv sum = 0;
    for (uint i = 0; i < WORDS; i += LANES) {
        const floatv difference = load((global const float *)a + i) - load((global const float *)b + i);
        sum += difference * difference;
    }
    return add_lanes(sum);
#endif
}

/* The kernels that sort take the same sizes. They use every `skip`th code, which makes `count` of them. */
typedef struct {
    uint count, skip, bins, chunks;
} sizes;

INLINE global const uint *code_at(global const uint *codes, sizes are, uint number) {
    return codes + (size_t)number * are.skip * WORDS;
}

kernel void assign(sizes are, global const uint *codes, global const uint *centres, global uint *homes) {
    const uint number = get_global_id(0);
    if (number >= are.count)
        return;
    float least = INFINITY;
    uint home = 0;
    for (uint bin = 0; bin < are.bins; bin++) {
        const float distance = distance_between(code_at(codes, are, number), centres + bin * WORDS);
        home = distance < least ? bin : home;
        least = fmin(distance, least);
    }
    homes[number] = home;
}

/* `places` is [bins, chunks]. A work item takes one chunk of the codes: first to count them, and once
 * `add_up` has turned the counts into offsets, to sort them. */
kernel void distribute(sizes are, global const uint *homes, global uint *places, global uint *order,
                       uint sorts) {
    const uint chunk = get_global_id(0), length = divide_up(are.count, are.chunks);
    for (uint i = chunk * length; chunk < are.chunks && i < min((chunk + 1) * length, are.count); i++) {
        const uint place = places[homes[i] * are.chunks + chunk]++;
        if (sorts)
            order[place] = i;
    }
}

kernel void add_up(sizes are, global uint *places, global uint *starts) {
    uint total = 0;
    for (uint i = 0; get_global_id(0) == 0 && i < are.bins * are.chunks; i++) {
        const uint count = places[i];
        places[i] = total;
        total += count;
        starts[i / are.chunks + 1] = total;
    }
}

/* A work item finds one word of one centre: a mean, or the majority of each bit. An empty bin keeps its
 * centre. */
kernel void recentre(sizes are, global const uint *codes, global const uint *order, global const uint *starts,
                     global uint *centres) {
    const uint bin = get_global_id(0) / WORDS, word = get_global_id(0) % WORDS;
    if (bin >= are.bins || starts[bin] == starts[bin + 1])
        return;
    const uint count = starts[bin + 1] - starts[bin];
    uint centre = 0;
    for (uint bit = 0; bit < (BITS ? 32 : 1); bit++) {
        float sum = 0;
        for (uint i = starts[bin]; i < starts[bin + 1]; i++) {
            const uint value = code_at(codes, are, order[i])[word];
            sum += BITS ? (float)(value >> bit & 1) : as_float(value);
        }
        centre |= BITS ? (uint)(2 * sum > count) << bit : as_uint(sum / count);
    }
    centres[get_global_id(0)] = centre;
}

kernel void arrange(sizes are, global const uint *codes, global const uint *order, global uint *sorted) {
    const uint place = get_global_id(0);
    for (uint word = 0; place < are.count && word < WORDS; word++)
        sorted[(size_t)place * WORDS + word] = code_at(codes, are, order[place])[word];
}

typedef struct {
    float distance;
    uint number;
} neighbour;

INLINE bool is_nearer(neighbour a, neighbour b) {
    return a.distance < b.distance || (a.distance == b.distance && a.number < b.number);
}

/* Keeps a list sorted, and drops its last. Returns false if `found` has no place in it. */
INLINE bool offer(global neighbour *list, uint length, neighbour found) {
    if (!is_nearer(found, list[length - 1]))
        return false;
    uint place = length - 1;
    for (; place > 0 && is_nearer(found, list[place - 1]); place--)
        list[place] = list[place - 1];
    list[place] = found;
    return true;
}

/* `parts` work items share each query, and each keeps a list of the `wanted` nearest that it has seen. */
typedef struct {
    uint queries, parts, wanted;
    uint count, bins, probes; /* of the codes, of all bins, and of those to scan */
} inquiry;

INLINE void scan(inquiry is, global const uint *query, global const uint *codes, global const uint *numbers,
                 uint first, uint end, global neighbour *list) {
    float bound = list[is.wanted - 1].distance;
    for (size_t i = first + get_global_id(0) % is.parts; i < end; i += is.parts) {
        const float distance = distance_between(query, codes + i * WORDS);
        if (distance <= bound && offer(list, is.wanted, (neighbour){distance, numbers ? numbers[i] : i}))
            bound = list[is.wanted - 1].distance;
    }
}

/* Scans the query's near bins; or all codes, if those hold too few. `numbers` may be null. */
kernel void search(inquiry is, global neighbour *lists, global const uint *queries, global const uint *codes,
                   global const uint *numbers, global const uint *starts, global const neighbour *near_bins) {
    const size_t number = get_global_id(0) / is.parts;
    if (number >= is.queries)
        return;
    global const uint *query = queries + number * WORDS;
    global neighbour *list = lists + get_global_id(0) * is.wanted;
    near_bins += number * is.probes;
    for (uint i = 0; i < is.wanted; i++)
        list[i] = (neighbour){INFINITY, UINT_MAX};
    uint candidates = 0;
    for (uint i = 0; i < is.probes && near_bins[i].number < is.bins; i++)
        candidates += starts[near_bins[i].number + 1] - starts[near_bins[i].number];
    if (candidates < is.wanted)
        scan(is, query, codes, numbers, 0, is.count, list);
    for (uint i = 0; candidates >= is.wanted && i < is.probes && near_bins[i].number < is.bins; i++)
        scan(is, query, codes, numbers, starts[near_bins[i].number], starts[near_bins[i].number + 1], list);
}

/* A work item makes one list of a query's. */
kernel void merge(inquiry is, global const neighbour *lists, global neighbour *found) {
    const size_t number = get_global_id(0);
    if (number >= is.queries)
        return;
    lists += number * is.parts * is.wanted;
    found += number * is.wanted;
    for (uint i = 0; i < is.wanted; i++)
        found[i] = lists[i];
    for (uint part = 1; part < is.parts; part++)
        for (uint i = 0; i < is.wanted; i++)
            if (!offer(found, is.wanted, lists[part * is.wanted + i]))
                break;
}
