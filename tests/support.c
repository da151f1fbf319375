#include "support.h"

#include <arpa/inet.h>
#include <zlib.h>

#include "base/random.h"
#include "engine/engine.h"

const char *test_device(void) {
    const char *wish = getenv("AETRAIN_TEST_DEVICE");
    return wish ? wish : "cpu";
}

ae_compute *open_compute(engine_kind kind) {
    ae_device_list *list = scratch(1, sizeof *list);
    ae_compute *compute = scratch(1, sizeof *compute);
    OK(ae_discover(list, &error));
    /* Oclgrind's one device claims to be of every kind. */
    const ae_device_info *found =
        list->count == 1 ? list->devices : ae_choose_device(list, test_device(), 0, &error);
    OK(found);
    ae_device_info info = *found;
    info.kind = kind == FUSED_AS_GPU || strcmp(test_device(), "gpu") == 0 ? AE_DEVICE_GPU : AE_DEVICE_CPU;
    /* PoCL 5's usual compiler crashes on the GPU kernel's barriers, and its other one does not. */
    if (kind == FUSED_AS_GPU && strtol(info.driver, NULL, 10) >= 4)
        setenv("POCL_WORK_GROUP_METHOD", "cbs", true);
    const ae_compute_options options = {kind == FUSED ? AE_ENGINE_FUSED : AE_ENGINE_CLBLAST, AE_FP32, false,
                                        0};
    OK(ae_compute_open(compute, &info, options, &error));
    compute->compiles_all_ops = true; /* the tests of the API compile only what they use */
    if (kind == FUSED_AS_GPU)
        compute->engine = &AE_FUSED_GPU_ENGINE;
    return compute;
}

double *random_values(uint64_t seed, size_t count, double low, double high) {
    double *values = scratch(count, sizeof *values);
    for (uint32_t i = 0; i < count; i++)
        values[i] =
            low + (high - low) * ae_random_uniform((ae_stream){seed, AE_DRAW_SAMPLE_DATA, 9}, 0, 0, i);
    return values;
}

void put_matrix(ae_compute *compute, ae_matrix matrix, double *values) {
    float *floats = scratch(matrix.rows * matrix.columns, sizeof *floats);
    for (size_t i = 0; i < matrix.rows * matrix.columns; i++)
        values[i] = floats[i] = (float)values[i];
    OK(ae_matrix_write(&compute->queue, matrix, floats, &error));
}

ae_rows put_rows(ae_compute *compute, double *values, size_t count, size_t columns) {
    ae_rows rows;
    OK(ae_rows_open(&rows, compute, (ae_row_source){.count = count, .columns = columns}, &error));
    put_matrix(compute, rows.values, values);
    return rows;
}

double *get_matrix(ae_compute *compute, ae_matrix matrix) {
    const size_t count = matrix.rows * matrix.columns;
    float *floats = scratch(count, sizeof *floats);
    double *values = scratch(count, sizeof *values);
    OK(ae_matrix_read(&compute->queue, matrix, floats, &error));
    for (size_t i = 0; i < count; i++)
        values[i] = floats[i];
    return values;
}

void run_in_order(ae_batch_loader *loader, ae_plan *plan, const uint32_t *order, const ae_step *steps,
                  size_t count) {
    OK(ae_region_write(&loader->compute->queue,
                       ae_byte_range(loader->current.device.buffer, 0, loader->rows->count * sizeof *order),
                       order, &error) &&
       ae_plan_run(plan, steps, count, NULL, &error));
}

void write_text(const char *path, const char *text) {
    OK(ae_write_bytes(path, text, strlen(text), &error));
}

char *read_text(const char *path) {
    size_t size;
    char *text = ae_read_file(path, INT_MAX, &size, &error);
    OK(text);
    char *kept = memcpy(scratch(size + 1, 1), text, size);
    free(text);
    return kept;
}

static uint64_t bits_of(ae_type type, double value) {
    const float single = (float)value;
    uint64_t bits = 0;
    if (type == AE_F64)
        memcpy(&bits, &value, sizeof value);
    else if (type == AE_F32)
        memcpy(&bits, &single, sizeof single);
    else
        bits = (uint64_t)(int64_t)value;
    return bits;
}

void write_idx(const char *path, ae_tensor like, const double *values) {
    static const unsigned char CODES[] = {0x08, 0x09, 0x0B, 0x0C, 0x0D, 0x0E};
    gzFile file = gzopen(path, strstr(path, ".gz") ? "wb" : "wbT");
    gzwrite(file, (unsigned char[]){0, 0, CODES[like.type], (unsigned char)like.rank}, 4);
    for (size_t axis = 0; axis < like.rank; axis++)
        gzwrite(file, &(uint32_t){htonl((uint32_t)like.shape[axis])}, 4);
    for (size_t i = 0; values && i < ae_tensor_count(&like); i++)
        for (size_t byte = ae_type_size(like.type); byte-- > 0;)
            gzputc(file, (int)(bits_of(like.type, values[i]) >> 8 * byte & 255));
    ck_assert_int_eq(gzclose(file), Z_OK);
}

void write_crosses(const char *path, size_t count, uint64_t seed) {
    const double *lines = random_values(seed, 2 * count, 0, 6);
    double *pixels = scratch(count * 36, sizeof *pixels);
    for (size_t i = 0; i < count * 36; i++)
        pixels[i] =
            i % 36 / 6 == (size_t)lines[i / 36 * 2] || i % 6 == (size_t)lines[i / 36 * 2 + 1] ? 255 : 0;
    write_idx(path, (ae_tensor){AE_U8, 3, {count, 6, 6}, NULL}, pixels);
}

void write_npy(const char *path, const char *dictionary, const void *values, size_t bytes) {
    gzFile file = gzopen(path, strstr(path, ".gz") ? "wb" : "wbT");
    gzwrite(file, "\x93NUMPY\1", 8);
    gzwrite(file, &(uint16_t){(uint16_t)strlen(dictionary)}, 2);
    gzputs(file, dictionary);
    gzwrite(file, values, (unsigned)bytes);
    ck_assert_int_eq(gzclose(file), Z_OK);
}

bool same_files(const char *first, const char *second) {
    size_t sizes[2];
    char *a = ae_read_file(first, INT_MAX, &sizes[0], &error),
         *b = ae_read_file(second, INT_MAX, &sizes[1], &error);
    OK(a && b);
    const bool same = sizes[0] == sizes[1] && memcmp(a, b, sizes[0]) == 0;
    free(a);
    free(b);
    return same;
}
