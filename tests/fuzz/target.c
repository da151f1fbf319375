/* The libFuzzer targets. $AETRAIN_FUZZ names one; tests/fuzz/run.sh builds and runs them. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "data/columns.h"
#include "data/label_file.h"
#include "data/tenx.h"
#include "data/texts.h"
#include "formats/bitmap.h"
#include "report/metrics.h"
#include "run/data_settings.h"
#include "run/inputs.h"
#include "store/checkpoint.h"

static ae_error error;

/* As far as training goes on the host. */
static void read_rows_in(const char *path, const char *encoding) {
    ae_data *data = ae_data_read(
        path, (ae_read_options){.decimal = AE_DECIMAL_COUNT, .encoding = encoding, .budget = SIZE_MAX},
        &error);
    ae_schema schema = {0};
    ae_view view = {0};
    ae_scaled_data scaled = {0};
    bool *all_text = data ? ae_alloc(data->columns, sizeof *all_text, &error) : NULL;
    if (all_text && ae_schema_start(&schema, data, (ae_image_shape){0}, &error)) {
        memset(all_text, true, data->columns);
        if (ae_schema_infer_roles(&schema, data, &error) &&
            ae_view_open(&view, data, &schema, all_text, &error) &&
            ae_view_fit_categories(&view, &schema, (ae_subset){&view, NULL, ae_divide_up(data->rows, 2)}, 3,
                                   &error) &&
            ae_scaled_data_open(&scaled, ae_subset_all(&view), &error))
            ae_view_cell(&view, data->rows - 1, data->columns ? data->columns - 1 : AE_FILE_NAMES);
    }
    free(all_text);
    ae_scaled_data_close(&scaled);
    ae_view_close(&view);
    ae_schema_clear(&schema);
    ae_data_destroy(data);
}

static void read_rows(const char *path) {
    read_rows_in(path, NULL);
}

static void insist(bool ok) {
    if (!ok) {
        fprintf(stderr, "%s\n", error.message);
        abort();
    }
}

/* If init writes a config, that config must read the table, and its schema must take the table again. */
static void propose_and_read(const char *path) {
    char written[64];
    snprintf(written, sizeof written, P_tmpdir "/aetrain-fuzz-%d.ini", getpid());
    ae_config *config;
    ae_result *result = NULL;
    insist(ae_config_create(&config, &error) == AE_OK &&
           ae_config_set(config, "data.validation", "0", &error) == AE_OK);
    if (ae_init(config, path, written, AE_INIT_FORCE, NULL, &result, &error) == AE_OK) {
        ae_inputs inputs = {0};
        ae_schema schema = {0};
        ae_view view = {0};
        insist(ae_config_load(config, written, &error) == AE_OK &&
               ae_inputs_read(&inputs, config, &schema, &error));
        ae_data *again = ae_data_for_schema(NULL, &schema, path, &error);
        insist(again && ae_view_open(&view, again, &schema, NULL, &error));
        ae_view_close(&view);
        ae_data_free(again);
        ae_inputs_clear(&inputs);
        ae_schema_clear(&schema);
    }
    unlink(written);
    ae_result_destroy(result);
    ae_config_destroy(config);
}

/* These have units of two and of four bytes, characters of several lengths, shift states, and letters that
 * are held back. */
static void read_encoded_rows(const char *path) {
    static const char *const ENCODINGS[] = {NULL, "UTF-16", "UTF-32BE", "GB18030", "ISO-2022-JP", "CP1258"};
    /* glibc unloads a converter that is not in use, and loading it again would take most of the time. */
    static ae_decoder loaded[AE_COUNT(ENCODINGS)];
    for (size_t i = 0; i < AE_COUNT(ENCODINGS); i++) {
        if (ENCODINGS[i] && !loaded[i].encoding && !ae_decoder_open(&loaded[i], ENCODINGS[i], &error))
            abort();
        read_rows_in(path, ENCODINGS[i]);
    }
}

/* A few bytes can stand for millions of rows, which would only slow the search. */
static void read_compressed(const char *path) {
    static char bytes[1 << 16];
    ae_input_file file;
    size_t size;
    const bool large = ae_input_file_open(&file, path, &error) &&
                       ae_input_file_read(&file, bytes, sizeof bytes, &size, &error) && size == sizeof bytes;
    ae_input_file_close(&file);
    if (!large)
        read_rows(path);
}

/* Whatever is accepted must be CSR as data/sparse.h describes it, both ways round. */
static void read_matrix(const char *path) {
    for (int turned = 0; turned < 2; turned++) {
        ae_data *data =
            ae_data_read(path,
                         (ae_read_options){.decimal = AE_DECIMAL_COUNT,
                                           .budget = SIZE_MAX,
                                           .transposition = turned ? AE_TRANSPOSED : AE_NOT_TRANSPOSED},
                         &error);
        for (size_t i = 0; data && ae_data_is_sparse(data) && i < data->rows; i++) {
            const ae_sparse_row row = ae_sparse_get_row(&data->sparse, i);
            for (size_t k = 0; k < row.count; k++)
                if (row.columns[k] >= data->columns || (k && row.columns[k] <= row.columns[k - 1]) ||
                    !isnormal((double)row.values[k]))
                    abort();
            if (data->tags.texts && strlen(ae_row_tag(&data->tags, i)) >= data->tags.pitch)
                abort();
        }
        ae_data_destroy(data);
    }
}

/* The input is both the list of genes and that of barcodes. */
static void read_tenx_lists(const char *path) {
    static const char *const NAMES[] = {"features.tsv", "barcodes.tsv", "matrix.mtx"};
    ae_path paths[AE_COUNT(NAMES)];
    for (size_t i = 0; i < AE_COUNT(NAMES); i++)
        insist(ae_path_format(&paths[i], &error, P_tmpdir "/aetrain-fuzz-%d-%s", getpid(), NAMES[i]) &&
               symlink(path, paths[i].text) == 0);
    ae_tenx lists;
    json_t *names = NULL;
    ae_row_tags barcodes = {0};
    if (ae_tenx_find(&lists, paths[2].text, &error) &&
        ae_tenx_read_barcodes(&lists, SIZE_MAX, &barcodes, &error) &&
        ae_tenx_read_genes(&lists, &names, &error) && json_array_size(names) != lists.cells.lines)
        abort();
    json_decref(names);
    ae_host_buffer_release(&barcodes.storage);
    for (size_t i = 0; i < AE_COUNT(NAMES); i++)
        unlink(paths[i].text);
}

static void read_picture(const char *path) {
    ae_bitmap bitmap;
    float pixels[2 * 3 * 3];
    if (ae_bitmap_read(path, 0, &bitmap, &error)) {
        ae_bitmap_resize(&bitmap, (ae_image_shape){2, 3, ae_bitmap_appearance(&bitmap).channels}, true,
                         pixels);
        if (!(pixels[0] >= 0 && pixels[0] <= 255))
            abort();
    }
    free(bitmap.pixels);
}

static const ae_data *flowers(void) {
    static ae_data *table;
    if (!table && ae_data_open(NULL, "tests/fixtures/flowers.csv", &table, &error) != AE_OK)
        abort();
    return table;
}

/* A file that is accepted must give a label for each row. */
static void read_labels(const char *path) {
    ae_data *labels = ae_labels_read(path, flowers(), &error);
    ae_view view = {0};
    ae_texts texts = {.view = &view};
    if (labels && labels->rows != flowers()->rows)
        abort();
    if (labels &&
        !(ae_view_open_labels(&view, labels, &error) && ae_texts_add(&texts, labels->columns - 1, &error)))
        abort();
    for (size_t row = 0; labels && row < labels->rows; row++)
        ae_cell_is_number(ae_texts_next(&texts));
    ae_texts_clear(&texts);
    ae_view_close(&view);
    ae_data_destroy(labels);
}

static void read_config(const char *path) {
    ae_config *config;
    ae_schema schema = {0};
    if (ae_config_create(&config, &error) == AE_OK && ae_config_load(config, path, &error) == AE_OK) {
        free(ae_write_string(ae_config_write, config, NULL, &error));
        ae_schema_fit(&schema, flowers(), config, &error);
    }
    ae_schema_clear(&schema);
    ae_config_destroy(config);
}

static void read_model(const char *path) {
    ae_model *model;
    ae_model_load(path, &model, &error);
    ae_model_destroy(model);
}

static void read_index(const char *path) {
    ae_index *index;
    ae_index_load(path, &index, &error);
    ae_index_destroy(index);
}

static void read_run(const char *path) {
    ae_checkpoint checkpoint = {0};
    ae_checkpoint_load(path, &checkpoint, &error);
    ae_metrics_read(path, &checkpoint.history, &error);
    ae_checkpoint_clear(&checkpoint);
}

/* An input that starts otherwise would go to another target's parser. */
static const struct {
    const char *name, *start;
    size_t start_length;
    void (*read)(const char *path);
} TARGETS[] = {
    {"table", "", 0, read_rows},
    {"init", "", 0, propose_and_read},
    {"idx", "\0\0", 2, read_rows},
    {"npy", "\x93NUMPY", 6, read_rows},
    {"mtx", "%%MatrixMarket", 14, read_matrix},
    {"sparse", "PK", 2, read_matrix},
    {"svmlight", "", 0, read_matrix},
    {"tenx", "", 0, read_tenx_lists},
    {"tensors", "", 0, read_rows},
    {"png", "\x89PNG", 4, read_rows},
    {"jpeg", "\xFF\xD8\xFF", 3, read_rows},
    {"tiff", "", 0, read_picture},
    {"pnm", "P", 1, read_rows},
    {"compressed", "", 0, read_compressed},
    {"encoding", "", 0, read_encoded_rows},
    {"labels", "", 0, read_labels},
    {"config", "", 0, read_config},
    {"model", "", 0, read_model},
    {"index", "", 0, read_index},
    {"run", "", 0, read_run},
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const char *name = getenv("AETRAIN_FUZZ");
    size_t i = 0;
    while (i < AE_COUNT(TARGETS) && name && strcmp(name, TARGETS[i].name) != 0)
        i++;
    if (!name || i == AE_COUNT(TARGETS))
        abort();
    if (size < TARGETS[i].start_length || memcmp(bytes, TARGETS[i].start, TARGETS[i].start_length) != 0)
        return -1;
    char path[32];
    const int file = memfd_create("input", 0);
    if (write(file, bytes, size) != (ssize_t)size)
        abort();
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    TARGETS[i].read(path);
    close(file);
    return 0;
}
