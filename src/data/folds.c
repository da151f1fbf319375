#include "data/folds.h"

#include "base/memory.h"

static void read_input(const ae_folds *folds, size_t row, double *scratch, float *input) {
    if (ae_view_read_input(folds->view, folds->scaling, row, scratch, input))
        ae_masked_hide_unseen(folds->shape, input, NULL);
}

static bool mark_rows(const ae_folds *folds, ae_error *error) {
    ae_marked_row *marked = folds->marked.bytes;
    double *scratch = ae_alloc(folds->view->schema->features, sizeof *scratch, error);
    float *input = scratch ? ae_alloc(folds->shape->width, sizeof *input, error) : NULL;
    for (uint32_t row = 0; input && row < folds->view->data->rows; row++) {
        read_input(folds, row, scratch, input);
        marked[row] = (ae_marked_row){ae_fingerprint(input, folds->shape->width), row, false};
    }
    const bool ok = input != NULL;
    free(input);
    free(scratch);
    return ok;
}

/* Each fold gets four stretches, or fewer if they would be short beside a window. */
static size_t stretch_of(const ae_view *view, size_t count) {
    const size_t rows = view->data->rows;
    return ae_min(ae_max(ae_divide_up(rows, 4 * count), 4 * ae_window(view->schema)),
                  ae_divide_up(rows, count));
}

bool ae_folds_deal(ae_folds *folds, ae_error *error) {
    const ae_view *view = folds->view;
    const size_t rows = view->data->rows, count = ae_masked_folds(folds->shape),
                 stretch = stretch_of(view, count);
    if (!ae_host_buffer_create(&folds->marked, rows * sizeof(ae_marked_row), view->data->budget, error) ||
        !ae_host_buffer_create(&folds->of_rows, rows, view->data->budget, error) || !mark_rows(folds, error))
        return false;
    ae_marked_row *marked = folds->marked.bytes;
    ae_sort_copies(marked, rows);
    for (size_t first = 0, end, dealt = 0; first < rows; first = end) {
        const size_t fold = marked[first].is_common ? AE_NO_FOLD
                                                    : (ae_window(view->schema) > 1
                                                           ? count - 1 - marked[first].row / stretch % count
                                                           : dealt++ % count);
        end = ae_end_of_copies(marked, rows, first);
        for (size_t i = first; i < end; i++)
            ((uint8_t *)folds->of_rows.bytes)[marked[i].row] = (uint8_t)fold;
    }
    return true;
}

void ae_folds_clear(ae_folds *folds) {
    ae_host_buffer_release(&folds->marked);
    ae_host_buffer_release(&folds->of_rows);
}

static void read_rows(const void *user, const uint32_t *numbers, size_t count, char *staged, size_t pitch,
                      double *scratch) {
    const ae_folds *folds = user;
    for (size_t i = 0; i < count; i++) {
        float *input = (float *)(staged + i * pitch);
        read_input(folds, numbers[i], scratch, input);
        for (size_t member = 0; member < folds->shape->members; member++)
            input[folds->shape->width + member] = ae_fold_of(folds, numbers[i]) == member ? NAN : 0;
    }
}

ae_row_source ae_folds_source(const ae_folds *folds) {
    return (ae_row_source){.count = folds->view->data->rows,
                           .columns = folds->shape->width + folds->shape->members,
                           .reader = read_rows,
                           .user = folds,
                           .overlapping = ae_window(folds->view->schema) > 1};
}
