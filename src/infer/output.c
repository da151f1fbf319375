#include "infer/output.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "formats/array_file.h"
#include "formats/csv_header.h"
#include "formats/png_image.h"

bool ae_output_format_of(const char *path, ae_output_format *format, ae_error *error) {
    static const char *const EXTENSIONS[] = {".npy", ".csv", ".tsv", ".png", ".mtx", ".npz"};
    if (!path) {
        *format = AE_TO_MEMORY;
        return true;
    }
    const char *dot = strrchr(path, '.');
    for (*format = 0; dot && *format < AE_COUNT(EXTENSIONS); ++*format)
        if (strcasecmp(dot, EXTENSIONS[*format]) == 0)
            return true;
    return ae_fail(
        error, AE_BAD_INPUT,
        "the name '%s' must end with .npy, .csv, .tsv or .png, or for a sparse matrix with .mtx or .npz",
        path);
}

bool ae_table_separator_of(const char *path, char *separator, ae_error *error) {
    ae_output_format format = AE_TO_NPY;
    ae_output_format_of(path, &format, error);
    *separator = format == AE_TO_TSV ? '\t' : ',';
    return format == AE_TO_CSV || format == AE_TO_TSV || format == AE_TO_MEMORY ||
           ae_fail(error, AE_BAD_INPUT, "the name '%s' must end with .csv or .tsv", path);
}

typedef struct {
    ae_output_writer *writer;
    void *state;
} output_task;

static bool run_task(FILE *stream, const void *content, ae_error *error) {
    const output_task *task = content;
    return task->writer(stream, task->state, error);
}

bool ae_write_output(const char *path, ae_output_writer *writer, void *state, ae_error *error) {
    return path ? ae_write_file(path, run_task, &(output_task){writer, state}, error)
                : writer(NULL, state, error);
}

const char *ae_column_title(const ae_schema *schema, size_t column, ae_phrase *room) {
    snprintf(room->text, sizeof room->text, "column_%zu", column);
    return schema->columns[column].name ? schema->columns[column].name : room->text;
}

void ae_csv_feature(ae_csv_line *line, const ae_column *column, const double *features, int digits) {
    ae_phrase unused;
    if (column->role == AE_CATEGORY)
        ae_csv_category(line, ae_column_decode(column, features, &unused));
    else
        ae_csv_number(line, features[column->first_feature], digits);
}

static size_t row_elements(const ae_output *output) {
    return ae_divide_up(output->model->schema.features, output->type == AE_U8 ? 8 : 1);
}

static bool start_array(ae_output *output, ae_error *error) {
    const ae_image_shape image = output->model->schema.image;
    const ae_tensor flat = {output->type, 2, {output->rows, row_elements(output)}, NULL},
                    pictures = {output->type,
                                image.channels > 1 ? 4 : 3,
                                {output->rows, image.height, image.width, image.channels},
                                NULL};
    if (output->format == AE_TO_MEMORY) {
        output->array = flat;
        return (output->array.data = ae_alloc(ae_tensor_bytes(&flat), 1, error));
    }
    ae_npy_write_header(output->line.stream, image.height ? &pictures : &flat);
    return (output->scratch = ae_alloc(row_elements(output), sizeof(double), error));
}

/* A picture's white is 1, 255 or 65,535, whichever the training rows suggest. */
static double white_of(const ae_model *model) {
    double white = 1;
    for (size_t j = 0; j < model->schema.features; j++)
        white = fmax(white, model->mean[j] > 255                                 ? 65535
                            : model->mean[j] > 1 || model->scale[j] == 1 / 255.0 ? 255
                                                                                 : 1);
    return white;
}

/* All rows go on one sheet, which is about square. */
static ae_image_shape sheet_shape(const ae_output *output) {
    const ae_image_shape image = output->model->schema.image;
    return (ae_image_shape){ae_divide_up(output->rows, output->across) * image.height,
                            output->across * image.width, 3};
}

static bool start_png(ae_output *output, ae_error *error) {
    if (!output->model->schema.image.height)
        return ae_fail(error, AE_BAD_INPUT,
                       "only pictures can be written as PNG, and codes and tables are not pictures; choose "
                       ".npy or .csv");
    output->white = white_of(output->model);
    output->across = (size_t)ceil(sqrt((double)output->rows));
    const ae_image_shape sheet = sheet_shape(output);
    if (ae_times(sheet.height, sheet.width) > AE_MAX_PIXELS)
        return ae_fail(error, AE_BAD_INPUT,
                       "%zu pictures are past the limit of %d pixels on one sheet; choose .npy", output->rows,
                       AE_MAX_PIXELS);
    return (output->scratch = ae_alloc(ae_image_values(sheet), 1, error));
}

static bool start_sparse(ae_output *output, ae_error *error) {
    output->sparse = (ae_sparse_writer){.stream = output->line.stream,
                                        .npz = output->format == AE_TO_NPZ,
                                        .rows = output->rows,
                                        .columns = output->model->schema.features,
                                        .type = output->type,
                                        .digits = output->digits};
    return ae_sparse_writer_start(&output->sparse, error);
}

bool ae_output_start(ae_output *output, FILE *stream, ae_error *error) {
    output->line = (ae_csv_line){.stream = stream, .separator = output->format == AE_TO_TSV ? '\t' : ','};
    if (ae_output_is_sparse(output))
        return start_sparse(output, error);
    if (!ae_output_is_text(output))
        return output->format == AE_TO_PNG ? start_png(output, error) : start_array(output, error);
    const ae_schema *schema = &output->model->schema;
    ae_csv_header header = {0};
    ae_phrase room;
    for (size_t i = 0; i < output->identifiers->count; i++)
        ae_csv_header_add(&header, AE_CARRIED_NAME, "", ae_texts_name(output->identifiers, i));
    for (size_t i = 0; i < schema->count; i++)
        if (ae_column_is_input(&schema->columns[i]))
            ae_csv_header_add(&header, AE_OWN_NAME, "", ae_column_title(schema, i, &room));
    for (size_t i = 0; output->times && i < output->times->count; i++)
        ae_csv_header_add(&header, AE_CARRIED_NAME, "", ae_texts_name(output->times, i));
    if (output->rows_a_draw)
        ae_csv_header_add(&header, AE_OWN_NAME, "", "draw");
    return ae_csv_header_write(&header, &output->line, error);
}

static void write_array_row(const ae_output *output, const double *features) {
    const size_t count = output->model->schema.features,
                 bytes = row_elements(output) * ae_type_size(output->type);
    unsigned char *row =
        output->scratch ? output->scratch : (unsigned char *)output->array.data + output->written * bytes;
    if (output->type == AE_F64) {
        memcpy(row, features, bytes);
    } else if (output->type == AE_F32) {
        for (size_t j = 0; j < count; j++)
            ((float *)row)[j] = (float)features[j];
    } else {
        memset(row, 0, bytes);
        for (size_t j = 0; j < count; j++)
            row[j / 8] |= (unsigned char)((features[j] > 0.5) << (7 - j % 8));
    }
    if (output->scratch)
        fwrite(row, 1, bytes, output->line.stream);
}

static void draw_row(const ae_output *output, const double *features) {
    const ae_image_shape image = output->model->schema.image;
    const size_t top = output->written / output->across * image.height,
                 left = output->written % output->across * image.width;
    for (size_t pixel = 0; pixel < image.height * image.width; pixel++) {
        unsigned char *colour =
            output->scratch +
            3 * ((top + pixel / image.width) * output->across * image.width + left + pixel % image.width);
        for (size_t channel = 0; channel < 3; channel++)
            colour[channel] = (unsigned char)lround(
                255 *
                fmin(fmax(features[pixel * image.channels + channel % image.channels] / output->white, 0),
                     1));
    }
}

static void write_sparse_row(ae_sparse_writer *writer, const double *features) {
    for (size_t j = 0; j < writer->columns; j++)
        if (features[j] != 0)
            ae_sparse_writer_add(writer, j, features[j]);
    ae_sparse_writer_end_row(writer);
}

void ae_output_row(ae_output *output, const double *features) {
    if (output->format == AE_TO_NPY || output->format == AE_TO_MEMORY) {
        write_array_row(output, features);
    } else if (ae_output_is_sparse(output)) {
        write_sparse_row(&output->sparse, features);
    } else if (output->format == AE_TO_PNG) {
        draw_row(output, features);
    } else {
        for (size_t i = 0; i < output->identifiers->count; i++)
            ae_csv_text(&output->line, ae_texts_next(output->identifiers));
        for (size_t i = 0; i < output->model->schema.count; i++)
            if (ae_column_is_input(&output->model->schema.columns[i]))
                ae_csv_feature(&output->line, &output->model->schema.columns[i], features, output->digits);
        for (size_t i = 0; output->times && i < output->times->count; i++)
            ae_csv_text(&output->line, ae_texts_next(output->times));
        const size_t draw = output->written / ae_max(output->rows_a_draw, 1);
        if (output->rows_a_draw)
            ae_csv_number(&output->line, (double)draw, AE_TABLE_DIGITS);
        ae_csv_end(&output->line);
    }
    output->written++;
}

bool ae_output_end(ae_output *output, bool ok, ae_error *error) {
    if (ok && output->format == AE_TO_PNG) {
        size_t size;
        unsigned char *bytes = ae_png_encode(output->scratch, sheet_shape(output).width,
                                             sheet_shape(output).height, &size, error);
        if ((ok = bytes != NULL))
            fwrite(bytes, 1, size, output->line.stream);
        free(bytes);
    }
    free(output->scratch);
    return ae_output_is_sparse(output) ? ae_sparse_writer_end(&output->sparse, ok, error) : ok;
}
