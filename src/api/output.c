#include "api/output.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "formats/array_file.h"
#include "formats/png_image.h"

bool ae_output_format_of(const char *path, ae_output_format *format, ae_error *error) {
    static const char *const EXTENSIONS[] = {".npy", ".csv", ".tsv", ".png"};
    const char *dot = strrchr(path, '.');
    for (*format = 0; dot && *format < AE_COUNT(EXTENSIONS); ++*format)
        if (strcasecmp(dot, EXTENSIONS[*format]) == 0)
            return true;
    return ae_fail(error, AE_BAD_INPUT,
                   "the name '%s' must end with .npy, .csv, .tsv or .png, to say what to write", path);
}

bool ae_table_separator_of(const char *path, char *separator, ae_error *error) {
    ae_output_format format = AE_TO_NPY;
    ae_output_format_of(path, &format, error);
    *separator = format == AE_TO_TSV ? '\t' : ',';
    return format == AE_TO_CSV || format == AE_TO_TSV ||
           ae_fail(error, AE_BAD_INPUT, "the name '%s' must end with .csv or .tsv", path);
}

void ae_csv_name(ae_csv_line *line, const ae_schema *schema, size_t column) {
    char made[32];
    snprintf(made, sizeof made, "column_%zu", column);
    ae_csv_text(line, schema->columns[column].name ? schema->columns[column].name : made);
}

void ae_csv_feature(ae_csv_line *line, const ae_column *column, const double *features, int digits) {
    ae_phrase unused;
    if (column->role == AE_CATEGORY)
        ae_csv_text(line, ae_column_decode(column, features, &unused));
    else
        ae_csv_number(line, features[column->first_feature], digits);
}

static bool start_npy(ae_output *output, ae_error *error) {
    const ae_image_shape image = output->schema->image;
    const size_t features = output->schema->features;
    const ae_tensor layout =
        image.height
            ? (ae_tensor){output->type,
                          image.channels > 1 ? 4 : 3,
                          {output->rows, image.height, image.width, image.channels},
                          NULL}
            : (ae_tensor){output->type,
                          2,
                          {output->rows, output->type == AE_U8 ? ae_divide_up(features, 8) : features},
                          NULL};
    ae_npy_write_header(output->line.stream, &layout);
    return (output->buffer = ae_alloc(features, sizeof(float), error));
}

/* All rows go on one sheet, which is about square. */
static ae_image_shape sheet_shape(const ae_output *output) {
    const ae_image_shape image = output->schema->image;
    return (ae_image_shape){ae_divide_up(output->rows, output->across) * image.height,
                            output->across * image.width, 3};
}

static bool start_png(ae_output *output, ae_error *error) {
    if (!output->schema->image.height)
        return ae_fail(error, AE_BAD_INPUT,
                       "only pictures can be written as PNG, and codes and tables are not pictures; choose "
                       ".npy or .csv");
    output->across = (size_t)ceil(sqrt((double)output->rows));
    const ae_image_shape sheet = sheet_shape(output);
    if (ae_times(sheet.height, sheet.width) > AE_MAX_PIXELS)
        return ae_fail(error, AE_BAD_INPUT,
                       "%zu pictures are past the limit of %d pixels on one sheet; choose .npy", output->rows,
                       AE_MAX_PIXELS);
    return (output->buffer = ae_alloc(ae_image_values(sheet), 1, error));
}

bool ae_output_start(ae_output *output, FILE *stream, ae_error *error) {
    output->line = (ae_csv_line){.stream = stream, .separator = output->format == AE_TO_TSV ? '\t' : ','};
    if (output->format == AE_TO_NPY || output->format == AE_TO_PNG)
        return output->format == AE_TO_NPY ? start_npy(output, error) : start_png(output, error);
    for (size_t i = 0; i < output->identifiers->count; i++)
        ae_csv_text(&output->line, ae_texts_name(output->identifiers, i));
    for (size_t i = 0; i < output->schema->count; i++)
        if (ae_column_is_input(&output->schema->columns[i]))
            ae_csv_name(&output->line, output->schema, i);
    ae_csv_end(&output->line);
    return true;
}

static void write_npy_row(const ae_output *output, const double *features) {
    const size_t count = output->schema->features;
    if (output->type == AE_F64) {
        fwrite(features, sizeof *features, count, output->line.stream);
    } else if (output->type == AE_F32) {
        for (size_t j = 0; j < count; j++)
            ((float *)output->buffer)[j] = (float)features[j];
        fwrite(output->buffer, sizeof(float), count, output->line.stream);
    } else {
        memset(output->buffer, 0, ae_divide_up(count, 8));
        for (size_t j = 0; j < count; j++)
            output->buffer[j / 8] |= (unsigned char)((features[j] > 0.5) << (7 - j % 8));
        fwrite(output->buffer, 1, ae_divide_up(count, 8), output->line.stream);
    }
}

static void draw_row(const ae_output *output, const double *features) {
    const ae_image_shape image = output->schema->image;
    const size_t top = output->written / output->across * image.height,
                 left = output->written % output->across * image.width;
    for (size_t pixel = 0; pixel < image.height * image.width; pixel++) {
        unsigned char *colour =
            output->buffer +
            3 * ((top + pixel / image.width) * output->across * image.width + left + pixel % image.width);
        for (size_t channel = 0; channel < 3; channel++)
            colour[channel] = (unsigned char)lround(
                255 *
                fmin(fmax(features[pixel * image.channels + channel % image.channels] / output->white, 0),
                     1));
    }
}

void ae_output_row(ae_output *output, const double *features) {
    if (output->format == AE_TO_NPY) {
        write_npy_row(output, features);
    } else if (output->format == AE_TO_PNG) {
        draw_row(output, features);
    } else {
        for (size_t i = 0; i < output->identifiers->count; i++)
            ae_csv_text(&output->line, ae_texts_next(output->identifiers));
        for (size_t i = 0; i < output->schema->count; i++)
            if (ae_column_is_input(&output->schema->columns[i]))
                ae_csv_feature(&output->line, &output->schema->columns[i], features, output->digits);
        ae_csv_end(&output->line);
    }
    output->written++;
}

bool ae_output_end(ae_output *output, bool ok, ae_error *error) {
    if (ok && output->format == AE_TO_PNG) {
        size_t size;
        unsigned char *bytes = ae_png_encode(output->buffer, sheet_shape(output).width,
                                             sheet_shape(output).height, &size, error);
        if ((ok = bytes != NULL))
            fwrite(bytes, 1, size, output->line.stream);
        free(bytes);
    }
    free(output->buffer);
    return ok;
}
