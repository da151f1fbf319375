#include "run/series_notes.h"

#include "base/memory.h"
#include "base/notify.h"
#include "base/plural.h"
#include "data/time_order.h"

static bool note_order(const ae_view *view, const ae_listener *listener, ae_error *error) {
    const size_t time = ae_schema_find(view->schema, AE_TIME);
    if (time == SIZE_MAX || view->sources[time] >= view->data->columns)
        return true;
    const ae_time_reversals found = ae_find_time_reversals(view, view->sources[time]);
    return !found.count ||
           ae_say(
               listener, error,
               "note: the time in %s of %s goes back at %zu row%s, first at row %zu (from 0). Windows take "
               "the rows as they stand, so sort them from the oldest to the newest.",
               ae_describe_column(view->schema->columns[time].name, time).text, view->data->path,
               AE_COUNTED(found.count), found.first_row);
}

/* A cell that spans lines has a note of its own, and would spoil the count. */
static bool note_empty_lines(const ae_data *data, const ae_listener *listener, ae_error *error) {
    const ae_table_profile *profile = data->kind == AE_DATA_TABLE ? data->table.profile : NULL;
    const size_t skipped = profile && !profile->long_cell_line
                               ? profile->last_line + 1 - profile->first_line - profile->rows
                               : 0;
    return !skipped ||
           ae_say(listener, error,
                  "note: %s has %zu empty line%s between its rows. Such a line is skipped, which shifts the "
                  "later rows in time; write NA in it to keep it as a gap.",
                  data->path, AE_COUNTED(skipped));
}

bool ae_series_announce(const ae_view *view, const ae_listener *listener, ae_error *error) {
    return ae_window(view->schema) == 1 ||
           (note_order(view, listener, error) && note_empty_lines(view->data, listener, error));
}

typedef struct {
    size_t column, first_row, rows;
} gap;

static bool find_longest_gap(const ae_view *view, gap *longest, ae_error *error) {
    const ae_schema *schema = view->schema;
    double *features = ae_alloc(schema->features, sizeof *features, error);
    size_t *lengths = features ? ae_alloc(schema->count, sizeof *lengths, error) : NULL;
    for (size_t row = 0; lengths && row < view->data->rows; row++) {
        ae_subset_row(ae_subset_all(view), row, features);
        for (size_t i = 0; i < schema->count; i++) {
            const ae_column *column = &schema->columns[i];
            lengths[i] =
                ae_column_is_input(column) && isnan(features[column->first_feature]) ? lengths[i] + 1 : 0;
            if (lengths[i] > longest->rows)
                *longest = (gap){i, row + 1 - lengths[i], lengths[i]};
        }
    }
    const bool ok = lengths != NULL;
    free(features);
    free(lengths);
    return ok;
}

bool ae_long_gap_announce(const ae_view *view, const ae_listener *listener, ae_error *error) {
    const size_t window = ae_window(view->schema);
    gap longest = {0};
    return (window == 1 || find_longest_gap(view, &longest, error)) &&
           (longest.rows <= window ||
            ae_say(listener, error,
                   "note: %s has a gap of %zu rows from row %zu (from 0), and a window has %zu. The fillings "
                   "in its middle rest on no known value of that column.",
                   ae_describe_column(view->schema->columns[longest.column].name, longest.column).text,
                   longest.rows, longest.first_row, window));
}
