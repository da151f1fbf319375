#include "infer/row_writer.h"

#include "base/memory.h"
#include "infer/preconditions.h"

bool ae_row_writer_check_path(ae_row_writer *writer, const char *path, const ae_model *model,
                              const ae_data *data, ae_error *error) {
    return ae_table_separator_of(path, &writer->line.separator, error) &&
           ae_check_output(path, model, data, error);
}

bool ae_row_writer_start(ae_row_writer *writer, const ae_job *job, FILE *stream, size_t numbers,
                         ae_error *error) {
    writer->line.stream = stream;
    if (stream)
        return ae_job_list_columns(job, AE_IDENTIFIER, &writer->identifiers, error) &&
               ae_job_list_columns(job, AE_TIME, &writer->times, error);
    writer->array = (ae_tensor){AE_F64, 2, {job->rows.count, numbers}, NULL};
    return (writer->array.data = ae_alloc(ae_tensor_bytes(&writer->array), 1, error));
}

void ae_row_writer_clear(ae_row_writer *writer) {
    ae_texts_clear(&writer->identifiers);
    ae_texts_clear(&writer->times);
    free(writer->array.data);
}

ae_csv_header ae_row_writer_begin_header(ae_row_writer *writer, const char *const *names) {
    ae_csv_header header = {0};
    ae_csv_header_add(&header, AE_OWN_NAME, "", "row");
    while (*names)
        ae_csv_header_add(&header, AE_OWN_NAME, "", *names++);
    for (size_t i = 0; i < writer->identifiers.count; i++)
        ae_csv_header_add(&header, AE_CARRIED_NAME, "", ae_texts_name(&writer->identifiers, i));
    return header;
}

bool ae_row_writer_end_header(ae_row_writer *writer, ae_csv_header *header, ae_error *error) {
    for (size_t i = 0; i < writer->times.count; i++)
        ae_csv_header_add(header, AE_CARRIED_NAME, "", ae_texts_name(&writer->times, i));
    return ae_csv_header_write(header, &writer->line, error);
}

void ae_row_writer_begin_row(ae_row_writer *writer) {
    if (writer->line.stream)
        ae_csv_number(&writer->line, (double)writer->row++, 10);
}

void ae_row_writer_put_number(ae_row_writer *writer, double value, int digits) {
    if (writer->line.stream)
        ae_csv_number(&writer->line, value, digits);
    else
        ((double *)writer->array.data)[writer->filled++] = value;
}

void ae_row_writer_put_identifiers(ae_row_writer *writer) {
    for (size_t i = 0; i < writer->identifiers.count; i++)
        ae_row_writer_put_text(writer, ae_texts_next(&writer->identifiers));
}

void ae_row_writer_put_text(ae_row_writer *writer, const char *text) {
    if (writer->line.stream)
        ae_csv_text(&writer->line, text);
}

void ae_row_writer_end_row(ae_row_writer *writer) {
    for (size_t i = 0; i < writer->times.count; i++)
        ae_row_writer_put_text(writer, ae_texts_next(&writer->times));
    if (writer->line.stream)
        ae_csv_end(&writer->line);
}
