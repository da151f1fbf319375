/* Sorting codes into bins around centres, and searching them. A code is WORDS words: floats padded with zeros
 * to whole vectors, or packed bits if BITS is 1. If COSINE is 1, a code has length 1, or is zero. Nothing is
 * atomic, so every order is fixed. */

/* Squared, for floats. */
INLINE float distance_between(global const uint *a, global const uint *b) {
#if BITS
    uint sum = 0;
#pragma unroll 4
    for (uint i = 0; i < WORDS; i += 2)
        sum += popcount(*(global const ulong *)(a + i) ^ *(global const ulong *)(b + i));
    return sum;
#else
    floatv sum = 0;
#pragma unroll 4
    for (uint i = 0; i < WORDS; i += LANES) {
        const floatv difference = load((global const float *)a + i) - load((global const float *)b + i);
        sum += difference * difference;
    }
    return add_lanes(sum);
#endif
}

/* What one launch does of a kernel's items, and of each one's steps; see src/analysis/slicer.h. */
typedef struct {
    uint first_item, end_item, first_step, end_step;
} slice;

INLINE uint item_of(slice own) {
    return own.first_item + get_global_id(0);
}

/* ---- Sorting ---- */

/* The kernels that sort take the same sizes. They use every `skip`th code, which makes `count` of them. */
typedef struct {
    uint count, skip, bins, chunks;
} sizes;

INLINE global const uint *code_at(global const uint *codes, sizes are, uint number) {
    return codes + (size_t)number * are.skip * WORDS;
}

/* An item is a code, and a step is a bin. `distances` are those to the homes. */
kernel void assign(slice own, sizes are, global const uint *codes, global const uint *centres,
                   global uint *homes, global float *distances) {
    const uint number = item_of(own);
    if (number >= own.end_item)
        return;
    float least = own.first_step ? distances[number] : INFINITY;
    uint home = own.first_step ? homes[number] : 0;
    for (uint bin = own.first_step; bin < own.end_step; bin++) {
        const float distance = distance_between(code_at(codes, are, number), centres + (size_t)bin * WORDS);
        home = distance < least ? bin : home;
        least = distance < least ? distance : least;
    }
    homes[number] = home;
    distances[number] = least;
}

/* `places` is [bins, chunks]. An item takes one chunk of the codes, a code in each step: first to count them,
 * and once `add_up` has turned the counts into offsets, to sort them into `order`, which is null until then.
 */
kernel void distribute(slice own, sizes are, global const uint *homes, global uint *places,
                       global uint *order) {
    const uint chunk = item_of(own);
    if (chunk >= own.end_item)
        return;
    const uint start = chunk * divide_up(are.count, are.chunks);
    for (uint i = start + own.first_step; i < min(start + own.end_step, are.count); i++) {
        const uint place = places[homes[i] * are.chunks + chunk]++;
        if (order)
            order[place] = i;
    }
}

/* There is one item, and a step is a bin. */
kernel void add_up(slice own, sizes are, global uint *places, global uint *starts) {
    if (item_of(own) >= own.end_item)
        return;
    uint total = starts[own.first_step];
    for (uint i = own.first_step * are.chunks; i < own.end_step * are.chunks; i++) {
        const uint count = places[i];
        places[i] = total;
        total += count;
        starts[i / are.chunks + 1] = total;
    }
}

#define UNITS_A_WORD (BITS ? 32 : 1)

/* An item is one word of one bin, and a step is one of the bin's codes. `sums` has one for each unit. */
kernel void add_members(slice own, sizes are, global const uint *codes, global const uint *order,
                        global const uint *starts, global float *sums) {
    const uint item = item_of(own), bin = item / WORDS, word = item % WORDS;
    if (item >= own.end_item)
        return;
    const uint end = min(starts[bin] + own.end_step, starts[bin + 1]);
    sums += (size_t)item * UNITS_A_WORD;
    for (uint bit = 0; bit < UNITS_A_WORD; bit++) {
        float sum = own.first_step ? sums[bit] : 0;
        for (uint i = starts[bin] + own.first_step; i < end; i++) {
            const uint value = code_at(codes, are, order[i])[word];
            sum += BITS ? (float)(value >> bit & 1) : as_float(value);
        }
        sums[bit] = sum;
    }
}

/* An item finds one word of one centre: a mean, or the majority of each bit. An empty bin keeps its centre.
 */
kernel void recentre(slice own, sizes are, global const float *sums, global const uint *starts,
                     global uint *centres) {
    const uint item = item_of(own), bin = item / WORDS;
    if (item >= own.end_item || starts[bin] == starts[bin + 1])
        return;
    const uint count = starts[bin + 1] - starts[bin];
    uint centre = 0;
    for (uint bit = 0; bit < UNITS_A_WORD; bit++) {
        const float sum = sums[(size_t)item * UNITS_A_WORD + bit];
        centre |= BITS ? (uint)(2 * sum > count) << bit : as_uint(sum / count);
    }
    centres[item] = centre;
}

/* An item is a code, and a step is a word. */
kernel void arrange(slice own, sizes are, global const uint *codes, global const uint *order,
                    global uint *sorted) {
    const uint place = item_of(own);
    for (uint word = own.first_step; place < own.end_item && word < own.end_step; word++)
        sorted[(size_t)place * WORDS + word] = code_at(codes, are, order[place])[word];
}

/* ---- Searching ---- */

typedef struct {
    float distance;
    uint number;
} neighbour;

/* By distance, and then by number. Floats that are not negative have the order of their bits. */
INLINE bool is_nearer(neighbour a, neighbour b) {
    return upsample(as_uint(a.distance), a.number) < upsample(as_uint(b.distance), b.number);
}

/* A heap has its furthest neighbour first. This drops that one, and sifts `found` down to its place. */
INLINE void replace_furthest(global neighbour *heap, uint length, neighbour found) {
    uint place = 0;
    for (uint child = 1; child < length; child = 2 * place + 1) {
        child += is_nearer(heap[child], heap[min(child + 1, length - 1)]);
        if (!is_nearer(found, heap[child]))
            break;
        heap[place] = heap[child];
        place = child;
    }
    heap[place] = found;
}

INLINE void offer(global neighbour *heap, uint length, neighbour found) {
    if (is_nearer(found, heap[0]))
        replace_furthest(heap, length, found);
}

/* `parts` items share each query, and each keeps a heap of the `wanted` nearest that it has seen. A query's
 * first heap ends up as its answer. */
typedef struct {
    uint parts, wanted;
    uint count, bins, probes; /* of the codes, of all bins, and of those to scan */
    uint near_pitch;          /* from one query's near bins to the next's */
    uint needed;              /* with fewer codes than this in those, all are scanned */
} inquiry;

/* An item is a place in a heap. */
kernel void clear(slice own, inquiry is, global neighbour *heaps) {
    if (item_of(own) < own.end_item)
        heaps[item_of(own)] = (neighbour){INFINITY, UINT_MAX};
}

/* An item is a query, whose candidates are the codes in its near bins; or all codes, if those are too few. */
kernel void count_candidates(slice own, inquiry is, global const uint *starts,
                             global const neighbour *near_bins, global uint *candidates) {
    const uint query = item_of(own);
    if (query >= own.end_item)
        return;
    near_bins += (size_t)query * is.near_pitch;
    uint total = 0;
    for (uint i = 0; i < is.probes && near_bins[i].number < is.bins; i++)
        total += starts[near_bins[i].number + 1] - starts[near_bins[i].number];
    candidates[query] = total < is.needed ? is.count : total;
}

INLINE bool is_zero(global const uint *code) {
    uint word = 0;
    while (word < WORDS && as_float(code[word]) == 0)
        word++;
    return word == WORDS;
}

/* Offers every `parts`th code from `first` to before `end`, and returns the one that would come next. */
INLINE uint scan(inquiry is, global const uint *query, global const uint *codes, global const uint *numbers,
                 uint first, uint end, global neighbour *heap) {
    float bound = heap[0].distance;
    for (; first < end; first += is.parts) {
        global const uint *code = codes + (size_t)first * WORDS;
        float distance = distance_between(query, code);
        if (distance <= bound) {
            /* A zero has no direction, so it counts as at right angles to all. Centres have no numbers. */
            if (COSINE && numbers && (is_zero(query) || is_zero(code)))
                distance = 2;
            offer(heap, is.wanted, (neighbour){distance, numbers ? numbers[first] : first});
            bound = heap[0].distance;
        }
    }
    return first;
}

/* An item is a part of a query, and its steps are every `parts`th candidate, counted through the near bins.
 * `numbers` may be null, and so may all after it if there are no probes. */
kernel void search(slice own, inquiry is, global neighbour *heaps, global const uint *queries,
                   global const uint *codes, global const uint *numbers, global const uint *starts,
                   global const neighbour *near_bins, global const uint *candidates) {
    const uint item = item_of(own), number = item / is.parts;
    if (item >= own.end_item)
        return;
    global const uint *query = queries + (size_t)number * WORDS;
    global neighbour *heap = heaps + (size_t)item * is.wanted;
    const uint total = is.probes ? candidates[number] : is.count, end = min(own.end_step * is.parts, total);
    uint next = own.first_step * is.parts + item % is.parts;
    for (uint probe = 0, before = 0; next < end; probe++) {
        uint start = 0, size = is.count;
        if (total < is.count) {
            const uint bin = near_bins[(size_t)number * is.near_pitch + probe].number;
            start = starts[bin];
            size = starts[bin + 1] - start;
        }
        next =
            before - start +
            scan(is, query, codes, numbers, start + (next - before), start + min(size, end - before), heap);
        before += size;
    }
}

/* An item is a query, and a step offers its first heap a neighbour from another. */
kernel void merge(slice own, inquiry is, global neighbour *heaps) {
    if (item_of(own) >= own.end_item)
        return;
    heaps += (size_t)item_of(own) * is.parts * is.wanted;
    for (uint i = own.first_step; i < own.end_step; i++)
        offer(heaps, is.wanted, heaps[is.wanted + i]);
}

/* Heapsort. An item is a query, and a step moves the furthest neighbour to just behind the shrinking heap. */
kernel void sort(slice own, inquiry is, global neighbour *heaps) {
    if (item_of(own) >= own.end_item)
        return;
    heaps += (size_t)item_of(own) * is.parts * is.wanted;
    for (uint i = own.first_step; i < own.end_step; i++) {
        const uint last = is.wanted - 1 - i;
        const neighbour furthest = heaps[0];
        replace_furthest(heaps, last, heaps[last]);
        heaps[last] = furthest;
    }
}
