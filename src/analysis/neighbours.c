#include "analysis/neighbours.h"

#include <math.h>

#include "base/memory.h"
#include "ops/epilogues.h"
#include "spec/masked.h"

/* A query is an input's known values and then flags for those, and a row of the table is -2 r and then r
 * squared. Their product is the squared distance, less a term that is the same for all rows. */
static bool write_table(const ae_neighbours *self, ae_error *error) {
    const size_t width = self->width;
    float *table = ae_alloc(self->count * 2 * width, sizeof *table, error);
    for (size_t i = 0; table && i < self->count * width; i++) {
        float *place = table + i / width * 2 * width + i % width;
        place[0] = -2 * self->rows[i];
        place[width] = self->rows[i] * self->rows[i];
    }
    const bool ok = table && ae_matrix_write_transposed(&self->compute->queue, self->table, table, error);
    free(table);
    return ok;
}

bool ae_neighbours_open(ae_neighbours *neighbours, ae_compute *compute, size_t batch, ae_error *error) {
    neighbours->compute = compute;
    ae_arena_add(&neighbours->arena, &neighbours->queries, batch, 2 * neighbours->width);
    ae_arena_add(&neighbours->arena, &neighbours->table, 2 * neighbours->width, neighbours->count);
    ae_arena_add(&neighbours->arena, &neighbours->products, batch, neighbours->count);
    if (!ae_arena_commit(&neighbours->arena, &compute->queue, "the neighbours", error) ||
        !write_table(neighbours, error))
        return false;
    ae_ops ops = {0};
    ae_ops_add(&ops,
               ae_op_batched(ae_op_store("distances", ae_product(neighbours->queries, neighbours->table),
                                         neighbours->products)));
    return (neighbours->plan = ae_plan_create(compute, &ops, AE_FP32, error)) &&
           (neighbours->host_queries = ae_alloc(batch * 2 * neighbours->width, sizeof(float), error)) &&
           (neighbours->host_products = ae_alloc(batch * neighbours->count, sizeof(float), error));
}

void ae_neighbours_close(ae_neighbours *neighbours) {
    ae_plan_destroy(neighbours->plan);
    ae_arena_release(&neighbours->arena);
    free(neighbours->host_queries);
    free(neighbours->host_products);
}

bool ae_neighbours_measure(ae_neighbours *neighbours, const float *inputs, size_t count, ae_error *error) {
    ae_queue *queue = &neighbours->compute->queue;
    const size_t width = neighbours->width;
    for (size_t row = 0; row < count; row++)
        for (size_t j = 0; j < width; j++) {
            const float value = inputs[row * width + j];
            neighbours->host_queries[2 * row * width + j] = isnan(value) ? 0 : value;
            neighbours->host_queries[(2 * row + 1) * width + j] = isnan(value) ? 0 : 1;
        }
    return ae_matrix_write(queue, ae_matrix_rows(neighbours->queries, 0, count), neighbours->host_queries,
                           error) &&
           ae_plan_run(neighbours->plan, &(ae_step){.rows = (ae_word)count}, 1, NULL, error) &&
           ae_matrix_read(queue, ae_matrix_rows(neighbours->products, 0, count), neighbours->host_products,
                          error);
}

const float *ae_neighbour(const ae_neighbours *neighbours, size_t input, unsigned fold, size_t candidates,
                          size_t rank) {
    const float *products = neighbours->host_products + input * neighbours->count;
    struct {
        float product;
        uint32_t row;
    } nearest[AE_FAR_CANDIDATES / AE_CANDIDATES_A_FAR_RANK + 1] = {{0}};
    size_t found = 0;
    float bound = INFINITY;
    for (uint32_t row = 0; row < candidates; row++) {
        if (!(products[row] < bound) || (fold != AE_NO_FOLD && neighbours->folds[row] == fold))
            continue;
        size_t place = found < rank ? found++ : rank - 1;
        for (; place > 0 && nearest[place - 1].product > products[row]; place--)
            nearest[place] = nearest[place - 1];
        nearest[place].product = products[row];
        nearest[place].row = row;
        bound = found < rank ? INFINITY : nearest[rank - 1].product;
    }
    return found ? neighbours->rows + nearest[found - 1].row * neighbours->width : NULL;
}
