#include "analysis/roc_auc.h"

#include <math.h>
#include <stdlib.h>

static int by_score(const void *a, const void *b) {
    const float first = ((const ae_scored *)a)->score, second = ((const ae_scored *)b)->score;
    return (first > second) - (first < second);
}

double ae_roc_auc(ae_scored *rows, size_t count, unsigned positive) {
    double wins = 0, below = 0;
    qsort(rows, count, sizeof *rows, by_score);
    for (size_t first = 0, end = 0; first < count; first = end) {
        double positives = 0;
        for (; end < count && by_score(&rows[end], &rows[first]) == 0; end++)
            positives += rows[end].label == positive;
        const double negatives = (double)(end - first) - positives;
        wins += positives * (below + negatives / 2);
        below += negatives;
    }
    const double pairs = below * ((double)count - below);
    return pairs ? wins / pairs : NAN;
}
