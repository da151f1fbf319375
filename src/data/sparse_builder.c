/* Entries go straight to their places for as long as their rows come in order. Any other order takes a copy
 * of them, and a counting sort. */
#include "data/sparse_builder.h"

#include <string.h>

#include "base/memory.h"
#include "spec/limits.h"

bool ae_sparse_check_size(ae_matrix_size size, const char *path, ae_error *error) {
    if (!size.rows || !size.columns)
        return ae_fail(error, AE_BAD_INPUT, "%s holds no values", path);
    if (size.rows > AE_MAX_ROWS || size.columns > AE_MAX_WIDTH)
        return ae_fail(error, AE_BAD_INPUT, "%s has %zu rows of %zu columns, and the limits are %d and %d",
                       path, size.rows, size.columns, AE_MAX_ROWS, AE_MAX_WIDTH);
    return size.rows <= size.entries || size.rows - size.entries <= AE_MAX_SPARE_ROWS ||
           ae_fail(error, AE_BAD_INPUT,
                   "%s has %zu rows and only %zu entries, and the limit is %d more rows than entries; leave "
                   "its empty rows out",
                   path, size.rows, size.entries, AE_MAX_SPARE_ROWS);
}

size_t ae_sparse_bytes(ae_matrix_size size) {
    return ae_times(size.rows + 1 + ae_min(size.entries, SIZE_MAX / 2), sizeof(uint64_t));
}

ae_sparse ae_sparse_within(const void *bytes, ae_matrix_size size) {
    const uint64_t *starts = bytes;
    const uint32_t *columns = (const uint32_t *)(starts + size.rows + 1);
    return (ae_sparse){starts, columns, (const float *)(columns + size.entries)};
}

typedef struct {
    uint32_t row, column;
    float value;
} entry;

typedef struct {
    const ae_sparse_job *job;
    uint64_t *ends; /* of the rows; at first their lengths */
    uint32_t *columns;
    float *values;
    size_t count, last_row;
    ae_host_buffer unsorted; /* all entries, once one has come out of order */
} builder;

static bool start_copy(builder *self, ae_error *error) {
    if (!ae_host_buffer_create(&self->unsorted, ae_times(self->job->size.entries, sizeof(entry)),
                               self->job->budget, error))
        return false;
    entry *copy = self->unsorted.bytes;
    for (size_t row = 0, next = 0; next < self->count; row++)
        for (const size_t end = next + self->ends[row]; next < end; next++)
            copy[next] = (entry){(uint32_t)row, self->columns[next], self->values[next]};
    return true;
}

static bool add(void *user, size_t row, size_t column, double value, ae_error *error) {
    builder *self = user;
    const ae_sparse_job *job = self->job;
    const entry own = {(uint32_t)(job->transposes ? column : row), (uint32_t)(job->transposes ? row : column),
                       (float)value};
    if (own.value == 0)
        return true;
    if (self->count == job->size.entries || own.row >= job->size.rows || own.column >= job->size.columns)
        return ae_fail(error, AE_BAD_INPUT, "%s changed while it was being read", job->path);
    if (own.row < self->last_row && !self->unsorted.bytes && !start_copy(self, error))
        return false;
    if (self->unsorted.bytes) {
        ((entry *)self->unsorted.bytes)[self->count] = own;
    } else {
        self->columns[self->count] = own.column;
        self->values[self->count] = own.value;
    }
    self->count++;
    self->ends[self->last_row = own.row]++;
    return true;
}

/* Turns the lengths into ends, and places any copied entries. It fills a band of rows at a time, so that the
 * pages it writes to at random fit the budget. */
static void sort_rows(builder *self) {
    const entry *copy = self->unsorted.bytes;
    const size_t rows = self->job->size.rows, band = ae_max(self->job->budget / 32, 1 << 16);
    for (size_t first = 0, end = 0, sum = 0; first < rows; first = end) {
        for (const size_t start = sum; end < rows && sum - start < band; end++) {
            const size_t length = self->ends[end];
            self->ends[end] = copy ? sum : sum + length;
            sum += length;
        }
        for (size_t i = 0; copy && i < self->count; i++)
            if (copy[i].row >= first && copy[i].row < end) {
                const size_t place = self->ends[copy[i].row]++;
                self->columns[place] = copy[i].column;
                self->values[place] = copy[i].value;
            }
    }
}

/* Adds up one row at a time. */
typedef struct {
    double *sums;
    uint32_t *seen_in; /* for each column, one more than the last row that had it */
    uint32_t *columns;
} accumulator;

static int ascending(const void *a, const void *b) {
    const uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

static bool is_ascending(const uint32_t *columns, size_t count) {
    bool ascends = true;
    for (size_t i = 1; i < count; i++)
        ascends &= columns[i - 1] < columns[i];
    return ascends;
}

/* Like the next, this appends the row that now starts at `start`. */
static bool merge_row(builder *self, const accumulator *room, size_t row, size_t start, ae_error *error) {
    size_t distinct = 0;
    for (size_t i = start; i < self->ends[row]; i++) {
        const uint32_t column = self->columns[i];
        if (room->seen_in[column] != row + 1) {
            room->seen_in[column] = (uint32_t)row + 1;
            room->sums[room->columns[distinct++] = column] = 0;
        }
        room->sums[column] += self->values[i];
    }
    qsort(room->columns, distinct, sizeof *room->columns, ascending);
    for (size_t i = 0; i < distinct; i++) {
        const double sum = room->sums[room->columns[i]];
        if (!ae_is_sparse_value(sum))
            return ae_fail(error, AE_BAD_INPUT,
                           "%s: the sum of the entries in row %zu, column %u (both from 0) %s",
                           self->job->path, row, room->columns[i], ae_sparse_value_problem(sum));
        self->columns[self->count] = room->columns[i];
        self->values[self->count] = (float)sum;
        self->count += sum != 0;
    }
    return true;
}

static void keep_row(builder *self, size_t start, size_t length) {
    if (self->count != start) {
        memmove(self->columns + self->count, self->columns + start, length * sizeof *self->columns);
        memmove(self->values + self->count, self->values + start, length * sizeof *self->values);
    }
    self->count += length;
}

static bool sort_columns(builder *self, ae_error *error) {
    const size_t width = self->job->size.columns;
    accumulator room = {0};
    bool ok = (room.sums = ae_alloc(width, sizeof *room.sums, error)) &&
              (room.seen_in = ae_alloc(width, sizeof *room.seen_in, error)) &&
              (room.columns = ae_alloc(width, sizeof *room.columns, error));
    self->count = 0;
    for (size_t row = 0, start = 0; ok && row < self->job->size.rows; row++) {
        const size_t length = self->ends[row] - start;
        if (is_ascending(self->columns + start, length))
            keep_row(self, start, length);
        else
            ok = merge_row(self, &room, row, start, error);
        start += length;
        self->ends[row] = self->count;
    }
    free(room.sums);
    free(room.seen_in);
    free(room.columns);
    return ok;
}

bool ae_sparse_build(const ae_sparse_job *job, void *bytes, ae_error *error) {
    const ae_sparse parts = ae_sparse_within(bytes, job->size);
    builder self = {job, (uint64_t *)parts.starts + 1, (uint32_t *)parts.columns,
                    .values = (float *)parts.values};
    const bool ok = job->read(job->source, (ae_entry_sink){add, &self}, error);
    if (ok)
        sort_rows(&self);
    ae_host_buffer_release(&self.unsorted);
    return ok && sort_columns(&self, error);
}

bool ae_sparse_create(const ae_sparse_job *job, ae_host_buffer *buffer, ae_sparse *matrix, ae_error *error) {
    if (!ae_host_buffer_create(buffer, ae_sparse_bytes(job->size), job->budget, error))
        return false;
    *matrix = ae_sparse_within(buffer->bytes, job->size);
    return ae_sparse_build(job, buffer->bytes, error);
}
