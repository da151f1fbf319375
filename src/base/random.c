#include "base/random.h"

#include <math.h>
#include <string.h>

#include <Random123/threefry.h>

void ae_random_words(ae_stream stream, uint64_t step, uint32_t row, uint32_t quad, uint32_t words[4]) {
    const threefry4x32_ctr_t counter = {{quad, row, (uint32_t)step, (uint32_t)(step >> 32)}};
    const threefry4x32_key_t key = {
        {(uint32_t)stream.seed, (uint32_t)(stream.seed >> 32), stream.purpose, stream.index}};
    const threefry4x32_ctr_t drawn = threefry4x32(counter, key);
    memcpy(words, drawn.v, sizeof drawn.v);
}

/* The top 24 bits, which a float holds exactly. */
static double unit_interval(uint32_t word) {
    return (double)(word >> 8) * 0x1p-24;
}

double ae_random_uniform(ae_stream stream, uint64_t step, uint32_t row, uint32_t unit) {
    uint32_t words[4];
    ae_random_words(stream, step, row, unit / 4, words);
    return unit_interval(words[unit % 4]);
}

/* Box-Muller: a pair of words gives the cosine to the even unit and the sine to the odd one. */
double ae_random_normal(ae_stream stream, uint64_t step, uint32_t row, uint32_t unit) {
    uint32_t words[4];
    ae_random_words(stream, step, row, unit / 4, words);
    const uint32_t *pair = words + (unit & 2);
    const double radius = sqrt(-2 * log(unit_interval(pair[0]) + 0x1p-24));
    const double angle = 2 * M_PI * unit_interval(pair[1]);
    return radius * (unit % 2 ? sin(angle) : cos(angle));
}

/* Fisher-Yates from the inside out. Reducing 64 bits keeps the bias under 2^-32. */
void ae_random_permutation(ae_stream stream, uint64_t step, uint32_t count, uint32_t *order) {
    uint32_t words[4];
    for (uint32_t i = 0; i < count; i++) {
        if (i % 2 == 0)
            ae_random_words(stream, step, 0, i / 2, words);
        const uint32_t *pair = i % 2 ? words + 2 : words;
        const uint64_t choices = (uint64_t)i + 1;
        const uint64_t other = (pair[0] * choices + (pair[1] * choices >> 32)) >> 32;
        order[i] = other == i ? i : order[other];
        order[other] = i;
    }
}
