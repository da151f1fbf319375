#include "data/split.h"

#include "base/memory.h"
#include "base/random.h"
#include "data/copies.h"

/* Selection sampling: each row is held out with the chance that the rest of the share gives it. */
static void draw_rows(bool *is_held, size_t rows, size_t held, uint64_t seed) {
    uint32_t words[4] = {0};
    for (uint32_t row = 0, taken = 0; row < rows; row++) {
        if (row % 4 == 0)
            ae_random_words((ae_stream){seed, AE_DRAW_SPLIT, 0}, 0, 0, row / 4, words);
        taken += is_held[row] = (uint64_t)words[row % 4] * (rows - row) >> 32 < held - taken;
    }
}

/* The stored values serve, where a category is the number of its word. Each double counts as two floats, so
 * that a large offset hides no difference. */
static bool mark_rows(const ae_view *view, ae_marked_row *marked, ae_error *error) {
    const ae_schema *schema = view->schema;
    float *values = ae_alloc(2 * schema->cells, sizeof *values, error);
    for (size_t row = 0; values && row < view->data->rows; row++) {
        for (size_t i = 0, input = 0; i < schema->count; i++)
            if (ae_column_is_input(&schema->columns[i])) {
                const double value = ae_view_stored_value(view, row, i, input);
                values[2 * input] = (float)value;
                values[2 * input++ + 1] = (float)(value - (float)value);
            }
        marked[row] = (ae_marked_row){ae_fingerprint(values, 2 * schema->cells), (uint32_t)row, false};
    }
    const bool ok = values != NULL;
    free(values);
    return ok;
}

static bool mark_sparse_rows(const ae_view *view, ae_marked_row *marked, ae_error *error) {
    (void)error;
    for (uint32_t row = 0; row < view->data->rows; row++)
        marked[row] =
            (ae_marked_row){ae_sparse_fingerprint(ae_sparse_get_row(&view->sparse, row)), row, false};
    return true;
}

/* Each copy goes where the first has gone, unless that would leave a side empty. */
static bool join_copies(const ae_view *view, bool *is_held, ae_error *error) {
    const size_t rows = view->data->rows;
    ae_host_buffer buffer;
    bool ok = ae_host_buffer_create(&buffer, rows * sizeof(ae_marked_row), view->data->budget, error) &&
              (view->sparse.starts ? mark_sparse_rows : mark_rows)(view, buffer.bytes, error);
    ae_marked_row *marked = buffer.bytes;
    size_t held = 0;
    if (ok)
        ae_sort_copies(marked, rows);
    for (int moves = 0; ok && moves <= (held > 0 && held < rows); moves++)
        for (size_t i = 0, first = 0; i < rows; i++) {
            first = marked[i].is_common || marked[i].fingerprint != marked[first].fingerprint ? i : first;
            if (moves)
                is_held[marked[i].row] = is_held[marked[first].row];
            else
                held += is_held[marked[first].row];
        }
    ae_host_buffer_release(&buffer);
    return ok;
}

static bool choose_rows(const ae_view *view, ae_split how, size_t held, bool *is_held, ae_error *error) {
    const size_t rows = view->data->rows;
    if (how.method == AE_SPLIT_LAST || (how.method == AE_SPLIT_AUTO && ae_window(view->schema) > 1)) {
        for (size_t row = rows - held; row < rows; row++)
            is_held[row] = true;
        return true;
    }
    draw_rows(is_held, rows, held, how.seed);
    return how.method != AE_SPLIT_DISTINCT || join_copies(view, is_held, error);
}

bool ae_view_split(const ae_view *view, ae_split how, ae_host_buffer *numbers, ae_subset *kept,
                   ae_subset *held_out, ae_error *error) {
    const size_t rows = view->data->rows, wanted = ae_max((size_t)llround(how.share * (double)rows), 1);
    if (wanted >= rows)
        return ae_fail(error, AE_BAD_INPUT,
                       "a validation share of %g leaves none of the %zu rows of %s to train on", how.share,
                       rows, view->data->path);
    ae_host_buffer flags;
    const bool ok = ae_host_buffer_create(&flags, rows * sizeof(bool), view->data->budget, error) &&
                    choose_rows(view, how, wanted, flags.bytes, error) &&
                    ae_host_buffer_create(numbers, rows * sizeof(uint32_t), view->data->budget, error);
    uint32_t *next = numbers->bytes;
    for (int side = 1; ok && side >= 0; side--) {
        ae_subset *part = side ? held_out : kept;
        *part = (ae_subset){view, next, 0};
        for (uint32_t row = 0; row < rows; row++)
            if (((const bool *)flags.bytes)[row] == side)
                next[part->count++] = row;
        next += part->count;
    }
    ae_host_buffer_release(&flags);
    return ok;
}
