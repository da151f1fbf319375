#include "api/ledger.h"

#include "base/memory.h"

bool ae_ledger_check(ae_ledger *ledger, const char *path, const ae_model *model, const ae_data *data,
                     ae_error *error) {
    return ae_table_separator_of(path, &ledger->line.separator, error) &&
           ae_check_output(path, model, data, error);
}

bool ae_ledger_start(ae_ledger *ledger, const ae_job *job, FILE *stream, size_t numbers, ae_error *error) {
    ledger->line.stream = stream;
    if (stream)
        return ae_job_list_columns(job, AE_IDENTIFIER, &ledger->identifiers, error) &&
               ae_texts_open(&ledger->identifiers, job->view.data, error);
    ledger->array = (ae_tensor){AE_F64, 2, {job->rows.count, numbers}, NULL};
    return (ledger->array.data = ae_alloc(ae_tensor_bytes(&ledger->array), 1, error));
}

void ae_ledger_clear(ae_ledger *ledger) {
    ae_texts_close(&ledger->identifiers);
    free(ledger->array.data);
}

ae_csv_header ae_ledger_head(ae_ledger *ledger, const char *const *names) {
    ae_csv_header header = {0};
    ae_csv_header_add(&header, AE_OWN_NAME, "", "row");
    while (*names)
        ae_csv_header_add(&header, AE_OWN_NAME, "", *names++);
    for (size_t i = 0; i < ledger->identifiers.count; i++)
        ae_csv_header_add(&header, AE_CARRIED_NAME, "", ae_texts_name(&ledger->identifiers, i));
    return header;
}

void ae_ledger_row(ae_ledger *ledger) {
    if (ledger->line.stream)
        ae_csv_number(&ledger->line, (double)ledger->row++, 10);
}

void ae_ledger_number(ae_ledger *ledger, double value, int digits) {
    if (ledger->line.stream)
        ae_csv_number(&ledger->line, value, digits);
    else
        ((double *)ledger->array.data)[ledger->filled++] = value;
}

void ae_ledger_identifiers(ae_ledger *ledger) {
    for (size_t i = 0; i < ledger->identifiers.count; i++)
        ae_ledger_text(ledger, ae_texts_next(&ledger->identifiers));
}

void ae_ledger_text(ae_ledger *ledger, const char *text) {
    if (ledger->line.stream)
        ae_csv_text(&ledger->line, text);
}

void ae_ledger_end(ae_ledger *ledger) {
    if (ledger->line.stream)
        ae_csv_end(&ledger->line);
}
