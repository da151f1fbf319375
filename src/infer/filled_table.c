#include "infer/filled_table.h"

#include <string.h>

#include "base/memory.h"
#include "formats/csv_header.h"
#include "infer/output.h"

static bool list_every_column(ae_filled_table *table, ae_error *error) {
    const ae_view *view = table->texts.view = table->view;
    size_t count = view->data->columns;
    for (size_t i = 0; i < view->schema->count; i++)
        count = view->sources[i] == SIZE_MAX ? count : ae_max(count, view->sources[i] + 1);
    bool ok = (table->schema_columns = ae_alloc(count, sizeof *table->schema_columns, error));
    for (size_t i = 0; ok && i < count; i++) {
        table->schema_columns[i] = SIZE_MAX;
        ok = ae_texts_add(&table->texts, i, error);
    }
    for (size_t i = 0; ok && i < view->schema->count; i++)
        if (ae_column_is_input(&view->schema->columns[i]))
            table->schema_columns[view->sources[i]] = i;
    return ok;
}

bool ae_filled_table_start(ae_filled_table *table, FILE *stream, bool with_tabs, ae_error *error) {
    const ae_table *given = &table->view->data->table;
    const ae_decimal decimal = table->view->decimal;
    const bool semicolons = decimal == AE_DECIMAL_COMMA || given->dialect.separator == ';';
    table->line = (ae_csv_line){stream, (char)(with_tabs ? '\t' : semicolons ? ';' : ','), decimal, 0};
    if (!list_every_column(table, error))
        return false;
    fputs(given->has_bom ? AE_BOM : "", stream);
    if (!given->names)
        return true;
    ae_csv_header header = {0};
    for (size_t i = 0; i < table->texts.count; i++) {
        const char *name = ae_texts_name(&table->texts, i);
        ae_csv_header_add(&header,
                          table->counts_draws && strcmp(name, "draw") == 0 ? AE_CARRIED_NAME : AE_OWN_NAME,
                          "", name);
    }
    if (table->counts_draws)
        ae_csv_header_add(&header, AE_OWN_NAME, "", "draw");
    return ae_csv_header_write(&header, &table->line, error);
}

void ae_filled_table_clear(ae_filled_table *table) {
    ae_texts_clear(&table->texts);
    free(table->schema_columns);
}

void ae_filled_table_row(ae_filled_table *table, const double *given, const double *filled) {
    ae_csv_line *line = &table->line;
    const size_t cells = table->view->data->rows * table->texts.count;
    if (table->texts.next == cells) {
        ae_texts_rewind(&table->texts);
        table->draw++;
    }
    for (size_t i = 0; i < table->texts.count; i++) {
        const char *text = ae_texts_next(&table->texts);
        const ae_column *column = table->schema_columns[i] == SIZE_MAX
                                      ? NULL
                                      : &table->view->schema->columns[table->schema_columns[i]];
        if (!column || isnan(filled[column->first_feature]))
            ae_csv_text(line, text);
        else if (!isnan(given[column->first_feature]))
            ae_csv_category(line, text);
        else if (column->role == AE_CATEGORY)
            ae_csv_feature(line, column, filled, 0);
        else
            ae_csv_text(line, ae_spell(&table->spellings[table->schema_columns[i]],
                                       filled[column->first_feature], table->rounds)
                                  .text);
    }
    if (table->counts_draws)
        ae_csv_number(line, (double)table->draw, AE_TABLE_DIGITS);
    ae_csv_end(line);
}
