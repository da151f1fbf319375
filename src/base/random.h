/* Counter-based random numbers on the host. cl/common/random.cl draws the same words on a device. */
#ifndef AE_BASE_RANDOM_H
#define AE_BASE_RANDOM_H

#include <stdint.h>

/* What a draw is for. The values are part of every seeded result: add new ones at the end. */
typedef enum {
    AE_DRAW_WEIGHTS,
    AE_DRAW_HIDDEN_STATES,
    AE_DRAW_ROW_ORDER,
    AE_DRAW_SPLIT,
    AE_DRAW_PCA,
    AE_DRAW_EVALUATION,
    AE_DRAW_SAMPLE_DATA,
    AE_DRAW_MASKS,
    AE_DRAW_NOISE,
    AE_DRAW_DROPOUT,
    AE_DRAW_AUGMENTATION,
    AE_DRAW_PATCHES,
    AE_DRAW_CHAINS,
    AE_DRAW_ANNEALING,
    AE_DRAW_CATEGORIES,
    AE_DRAW_MASKED_WEIGHTS,
    AE_DRAW_HIDDEN_CELLS,
    AE_DRAW_FILLINGS,
    AE_DRAW_CHOICES,
    AE_DRAW_VISIBLE_NOISE
} ae_purpose;

/* The key of threefry4x32. `index` tells apart uses with one purpose, such as layers. */
typedef struct {
    uint64_t seed;
    uint32_t purpose;
    uint32_t index;
} ae_stream;

/* The words for units 4 * quad to 4 * quad + 3 of one row at one step. */
void ae_random_words(ae_stream stream, uint64_t step, uint32_t row, uint32_t quad, uint32_t words[4]);

/* Uniform in [0, 1), and standard normal. */
double ae_random_uniform(ae_stream stream, uint64_t step, uint32_t row, uint32_t unit);
double ae_random_normal(ae_stream stream, uint64_t step, uint32_t row, uint32_t unit);

/* Fills `order` with a permutation of 0 to count - 1. */
void ae_random_permutation(ae_stream stream, uint64_t step, uint32_t count, uint32_t *order);

#endif
