#include "analysis/pca.h"

#include <math.h>

#include "analysis/symmetric.h"
#include "base/memory.h"

/* The spare vectors make the wanted ones converge within the iterations. */
enum { SPARE_VECTORS = 32, ITERATIONS = 6 };

typedef struct {
    ae_compute *compute;
    const ae_rows *rows;
    ae_batch_loader loader;
    size_t columns, vectors;
    ae_arena arena;
    ae_matrix input, centred, projected; /* [batch, columns], the same, and [batch, vectors] */
    ae_matrix shift;                     /* [1, columns]: minus the mean */
    ae_matrix basis, image; /* [vectors, columns]: the image is the scatter matrix times the basis */
    double *mean, *host_basis, *host_image;
    float *staged; /* [vectors, columns] */
} iteration;

static bool upload(const iteration *state, ae_matrix matrix, const double *values, double factor,
                   ae_error *error) {
    for (size_t i = 0; i < matrix.rows * matrix.columns; i++)
        state->staged[i] = (float)(factor * (values ? values[i] : 0));
    return ae_matrix_write(&state->compute->queue, matrix, state->staged, error);
}

static bool download(const iteration *state, ae_matrix matrix, double *values, ae_error *error) {
    if (!ae_matrix_read(&state->compute->queue, matrix, state->staged, error))
        return false;
    for (size_t i = 0; i < matrix.rows * matrix.columns; i++)
        values[i] = state->staged[i] / (double)state->rows->count;
    return true;
}

static bool find_mean(iteration *state, ae_error *error) {
    return ae_loader_sum(&state->loader, state->input, state->shift, error) &&
           download(state, state->shift, state->mean, error) &&
           upload(state, state->shift, state->mean, -1, error);
}

static ae_plan *plan_product(const iteration *state, ae_error *error) {
    ae_ops ops = {0};
    ae_ops_add(&ops, ae_op_gather(&state->loader, state->input, true));
    ae_ops_add(&ops,
               ae_op_batched(ae_op_add("centre", ae_elements(state->input), state->shift, state->centred)));
    ae_ops_add(&ops, ae_op_store("project", ae_product_transposing_b(state->centred, state->basis),
                                 state->projected));
    ae_ops_add(&ops, ae_op_accumulate("scatter", ae_product_transposing_a(state->projected, state->centred),
                                      state->image));
    return ae_plan_create(state->compute, &ops, AE_FP32, error);
}

/* Leaves an orthonormal basis, and the covariance times it, on the host. */
static bool iterate(iteration *state, ae_error *error) {
    for (size_t i = 0; i < state->vectors * state->columns; i++)
        state->host_image[i] =
            ae_random_uniform((ae_stream){0, AE_DRAW_PCA, 0}, 0, (uint32_t)(i / state->columns),
                              (uint32_t)(i % state->columns)) -
            0.5;
    ae_plan *plan = plan_product(state, error);
    bool ok = plan != NULL;
    for (int round = 0; ok && round < ITERATIONS; round++) {
        double *next = state->host_image;
        state->host_image = state->host_basis;
        state->host_basis = next;
        ae_orthonormalise(next, state->vectors, state->columns);
        ok = upload(state, state->basis, next, 1, error) && upload(state, state->image, NULL, 0, error) &&
             ae_loader_all(&state->loader, plan, error) &&
             download(state, state->image, state->host_image, error);
    }
    ae_plan_destroy(plan);
    return ok;
}

/* Rayleigh-Ritz: overwrites the image's first rows with the strongest directions within the basis. */
static bool extract(iteration *state, size_t components, ae_error *error) {
    const size_t size = state->vectors, columns = state->columns;
    double *small = ae_alloc(2 * size * size, sizeof *small, error);
    if (!small)
        return false;
    double *mixes = small + size * size;
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j <= i; j++)
            small[i * size + j] = small[j * size + i] =
                ae_dot(state->host_basis + i * columns, state->host_image + j * columns, columns);
    ae_symmetric_eigen(small, size, mixes);
    for (double *direction = state->host_image; direction < state->host_image + components * columns;
         direction += columns) {
        size_t best = 0;
        for (size_t i = 1; i < size; i++)
            best = small[i * (size + 1)] > small[best * (size + 1)] ? i : best;
        small[best * (size + 1)] = -INFINITY;
        for (size_t i = 0; i < size; i++)
            for (size_t j = 0; j < columns; j++)
                direction[j] =
                    (i ? direction[j] : 0) + mixes[best * size + i] * state->host_basis[i * columns + j];
    }
    free(small);
    return true;
}

static bool build_layers(ae_pca *pca, iteration *state, size_t components, ae_error *error) {
    ae_layer *encoder = &pca->layers[0], *decoder = &pca->layers[1];
    const double *directions = state->host_image;
    double *code_of_mean = state->host_basis;
    for (size_t i = 0; i < components; i++)
        code_of_mean[i] = ae_dot(directions + i * state->columns, state->mean, state->columns);
    ae_arena_add(&pca->parameters, &decoder->weights, components, state->columns);
    ae_arena_add(&pca->parameters, &decoder->bias, 1, state->columns);
    ae_arena_add(&pca->parameters, &encoder->bias, 1, components);
    if (!ae_arena_commit(&pca->parameters, &state->compute->queue, "the principal components", error))
        return false;
    encoder->weights = decoder->weights;
    encoder->transposed = true;
    return upload(state, decoder->weights, directions, 1, error) &&
           upload(state, decoder->bias, state->mean, 1, error) &&
           upload(state, encoder->bias, code_of_mean, -1, error);
}

bool ae_pca_fit(ae_pca *pca, const ae_rows *rows, size_t components, ae_error *error) {
    *pca = (ae_pca){0};
    const size_t columns = rows->columns, vectors = ae_min(components + SPARE_VECTORS, columns);
    components = ae_min(components, columns);
    const size_t batch = ae_inference_batch(rows, 2 * columns + vectors);
    iteration state = {.compute = rows->compute, .rows = rows, .columns = columns, .vectors = vectors};
    ae_arena_add(&state.arena, &state.input, batch, columns);
    ae_arena_add(&state.arena, &state.centred, batch, columns);
    ae_arena_add(&state.arena, &state.projected, batch, vectors);
    ae_arena_add(&state.arena, &state.shift, 1, columns);
    ae_arena_add(&state.arena, &state.basis, vectors, columns);
    ae_arena_add(&state.arena, &state.image, vectors, columns);
    const bool ok = ae_loader_open(&state.loader, rows, batch, NULL, error) &&
                    ae_arena_commit(&state.arena, &state.compute->queue, "PCA's vectors", error) &&
                    (state.mean = ae_alloc(columns, sizeof(double), error)) &&
                    (state.host_basis = ae_alloc(vectors * columns, sizeof(double), error)) &&
                    (state.host_image = ae_alloc(vectors * columns, sizeof(double), error)) &&
                    (state.staged = ae_alloc(vectors * columns, sizeof(float), error)) &&
                    find_mean(&state, error) && iterate(&state, error) &&
                    extract(&state, components, error) && build_layers(pca, &state, components, error);
    free(state.mean);
    free(state.host_basis);
    free(state.host_image);
    free(state.staged);
    ae_loader_close(&state.loader);
    ae_arena_release(&state.arena);
    return ok;
}

void ae_pca_destroy(ae_pca *pca) {
    ae_arena_release(&pca->parameters);
}

bool ae_pca_keep_means(const ae_pca *pca, ae_queue *queue, ae_error *error) {
    float *zeros = ae_alloc(ae_matrix_words(pca->layers[1].weights), sizeof *zeros, error);
    const bool ok = zeros && ae_matrix_write(queue, pca->layers[1].weights, zeros, error);
    free(zeros);
    return ok;
}
