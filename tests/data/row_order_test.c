#include "data/row_order.h"

#include "support.h"

static uint32_t *epoch_of(size_t rows, size_t columns, size_t epoch, size_t piece) {
    ae_row_order order;
    uint32_t *numbers = scratch(rows, sizeof *numbers);
    OK(ae_row_order_create(&order, (ae_stream){1, AE_DRAW_ROW_ORDER, 0}, rows, columns, &error));
    for (size_t first = 0; first < rows; first += piece)
        ae_row_order_fill(&order, epoch, first, ae_min(piece, rows - first), numbers + first);
    ae_row_order_destroy(&order);
    return numbers;
}

TESTS(an_epoch_has_each_row_once_however_it_is_asked_for, 12) {
    const double *sizes = random_values((uint64_t)_i, 3, 0, 1);
    const size_t rows = 20 + (size_t)(30000 * sizes[0]), columns = (size_t)pow(2, 9 + 9 * sizes[1]);
    const uint32_t *whole = epoch_of(rows, columns, 3, rows),
                   *pieced = epoch_of(rows, columns, 3, 1 + (size_t)(999 * sizes[2]));
    bool *seen = scratch(rows, sizeof *seen);
    size_t distinct = 0;
    for (size_t i = 0; i < rows; i++) {
        distinct += whole[i] < rows && !seen[whole[i]];
        seen[whole[i] % rows] = true;
    }
    ck_assert_uint_eq(distinct, rows);
    ck_assert(memcmp(whole, pieced, rows * sizeof *whole) == 0);
    ck_assert(memcmp(whole, epoch_of(rows, columns, 4, rows), rows * sizeof *whole) != 0);
}

TEST(every_stretch_of_a_large_sorted_file_has_all_its_classes) {
    enum { ROWS = 600000, CLASSES = 10, STRETCH = 2000 };
    const uint32_t *numbers = epoch_of(ROWS, 784, 0, ROWS);
    for (size_t first = 0; first < ROWS; first += STRETCH) {
        size_t counts[CLASSES] = {0};
        for (size_t i = first; i < first + STRETCH; i++)
            counts[numbers[i] / (ROWS / CLASSES)]++;
        for (size_t i = 0; i < CLASSES; i++)
            ck_assert(counts[i] > 100 && counts[i] < 300);
    }
}
