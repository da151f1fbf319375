#include "data/sparse_values.h"

#include "base/memory.h"
#include "data/cell_reader.h"
#include "data/sparse_builder.h"

typedef struct {
    const ae_data *data;
    const ae_schema *schema;
    size_t *targets; /* for each of the data's columns, the schema's that learns it; or SIZE_MAX */
} selection;

static bool find_targets(const selection *self, const size_t *sources, ae_error *error) {
    for (size_t i = 0; i < self->data->columns; i++)
        self->targets[i] = SIZE_MAX;
    for (size_t i = 0; i < self->schema->count; i++) {
        const ae_column *column = &self->schema->columns[i];
        if (column->role == AE_CATEGORY)
            return ae_fail(error, AE_BAD_INPUT,
                           "%s is a sparse matrix, which holds only numbers, and %s is a category; use a "
                           "table or a dense array",
                           self->data->path, ae_describe_column(column->name, i).text);
        if (column->role == AE_NUMBER && sources[i] != SIZE_MAX)
            self->targets[sources[i]] = i;
    }
    return true;
}

static bool check_value(const selection *self, const ae_marker_index *markers, size_t source, double value,
                        ae_error *error) {
    const size_t target = self->targets[source];
    return target == SIZE_MAX || !ae_is_gap(markers, target, NULL, value, false) ||
           ae_fail(
               error, AE_BAD_INPUT,
               "%s: data.missing makes %g a gap in %s, and a sparse matrix has no gaps; use a dense array",
               self->data->path, value, ae_describe_column(ae_data_name(self->data, source), source).text);
}

static bool check_markers(const selection *self, ae_error *error) {
    const ae_data *data = self->data;
    if (!self->schema->markers.count && !data->missing)
        return true;
    ae_cell_reader reader;
    bool ok = ae_cell_reader_open(&reader, self->schema, data, AE_DECIMAL_POINT, error);
    for (size_t column = 0; ok && column < data->columns; column++)
        ok = check_value(self, &reader.index, column, 0, error);
    for (size_t i = 0; ok && i < data->sparse.starts[data->rows]; i++)
        ok = check_value(self, &reader.index, data->sparse.columns[i], data->sparse.values[i], error);
    ae_cell_reader_close(&reader);
    return ok;
}

static size_t feature_of(const selection *self, size_t source) {
    const size_t target = self->targets[source];
    return target == SIZE_MAX ? SIZE_MAX : self->schema->columns[target].first_feature;
}

static bool moves_columns(const selection *self) {
    bool moves = false;
    for (size_t i = 0; i < self->data->columns; i++)
        moves |= feature_of(self, i) != i;
    return moves;
}

static bool read_selected(void *source, ae_entry_sink sink, ae_error *error) {
    const selection *self = source;
    for (size_t row = 0; row < self->data->rows; row++) {
        const ae_sparse_row own = ae_sparse_get_row(&self->data->sparse, row);
        for (size_t i = 0; i < own.count; i++) {
            const size_t feature = feature_of(self, own.columns[i]);
            if (feature != SIZE_MAX && !sink.add(sink.user, row, feature, own.values[i], error))
                return false;
        }
    }
    return true;
}

bool ae_sparse_select(const ae_data *data, const ae_schema *schema, const size_t *sources,
                      ae_host_buffer *storage, ae_sparse *selected, ae_error *error) {
    selection self = {data, schema, ae_alloc(data->columns, sizeof *self.targets, error)};
    const ae_sparse_job job = {.path = data->path,
                               .size = {data->rows, schema->features, data->sparse.starts[data->rows]},
                               .budget = data->budget,
                               .read = read_selected,
                               .source = &self};
    *selected = data->sparse;
    const bool ok = self.targets && find_targets(&self, sources, error) && check_markers(&self, error) &&
                    (!moves_columns(&self) || ae_sparse_create(&job, storage, selected, error));
    free(self.targets);
    return ok;
}
