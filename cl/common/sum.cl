/* Each work item adds up the squares of its share of `count` vectors, with Kahan's compensation. */

kernel void sum(global const float *buffer, ulong offset, ulong count, global float *partial) {
    const ulong share = (count + get_global_size(0) - 1) / get_global_size(0),
                first = get_global_id(0) * share;
    floatv total = 0, lost = 0;
    for (ulong i = first; i < min(first + share, count); i++) {
        const floatv value = load(buffer + offset + i * LANES);
        const floatv addend = value * value - lost, next = total + addend;
        lost = (next - total) - addend;
        total = next;
    }
    partial[get_global_id(0)] = add_lanes(total);
}
