#include "data/row_order.h"

#include "base/memory.h"

enum { CHUNK_VALUES = 1 << 16, MOST_CHUNK_ROWS = 1 << 10, WINDOW_CHUNKS = 1 << 10 };

bool ae_row_order_create(ae_row_order *order, ae_stream stream, size_t rows, size_t columns,
                         ae_error *error) {
    const size_t chunk_rows = ae_min(ae_divide_up(CHUNK_VALUES, columns), MOST_CHUNK_ROWS);
    const size_t windows = ae_divide_up(rows, WINDOW_CHUNKS * chunk_rows);
    *order = (ae_row_order){.stream = stream,
                            .rows = rows,
                            .chunk_rows = windows > 1 ? chunk_rows : rows,
                            .window_rows =
                                windows > 1 ? ae_round_up(ae_divide_up(rows, windows), chunk_rows) : rows,
                            .epoch = SIZE_MAX};
    return (order->chunks = ae_alloc(rows / order->chunk_rows, sizeof(uint32_t), error)) &&
           (order->places = ae_alloc(order->window_rows, sizeof(uint32_t), error));
}

void ae_row_order_destroy(ae_row_order *order) {
    free(order->chunks);
    free(order->places);
    *order = (ae_row_order){0};
}

static void shuffle(ae_row_order *order, size_t epoch, size_t window) {
    if (order->epoch != epoch)
        ae_random_permutation(order->stream, (uint64_t)UINT32_MAX << 32 | epoch,
                              (uint32_t)(order->rows / order->chunk_rows), order->chunks);
    if (order->epoch != epoch || order->window != window)
        ae_random_permutation(order->stream, (uint64_t)window << 32 | epoch,
                              (uint32_t)ae_min(order->window_rows, order->rows - window * order->window_rows),
                              order->places);
    order->epoch = epoch;
    order->window = window;
}

void ae_row_order_fill(ae_row_order *order, size_t epoch, size_t first, size_t count, uint32_t *numbers) {
    const uint32_t chunk_rows = (uint32_t)order->chunk_rows, whole = (uint32_t)order->rows / chunk_rows;
    for (size_t place = first; place < first + count;) {
        shuffle(order, epoch, place / order->window_rows);
        const size_t start = order->window * order->window_rows;
        for (; place < ae_min(start + order->window_rows, first + count); place++) {
            const uint32_t mixed = (uint32_t)start + order->places[place - start], chunk = mixed / chunk_rows;
            *numbers++ = chunk < whole ? order->chunks[chunk] * chunk_rows + mixed % chunk_rows : mixed;
        }
    }
}
