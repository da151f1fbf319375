#include "data/texts.h"

#include <errno.h>
#include <string.h>

#include "base/memory.h"

bool ae_texts_add(ae_texts *texts, size_t column, ae_error *error) {
    size_t *columns = ae_resize(texts->columns, texts->count + 1, sizeof *columns, error);
    if (columns) {
        texts->columns = columns;
        columns[texts->count++] = column;
    }
    return columns != NULL;
}

static ae_visit spool_row(const ae_text_row *row, void *user, ae_error *error) {
    (void)error;
    const ae_texts *texts = user;
    for (size_t i = 0; i < texts->count; i++) {
        const char *cell = texts->columns[i] < row->count ? row->cells[texts->columns[i]] : "";
        fwrite(cell, 1, strlen(cell) + 1, texts->spool);
    }
    return AE_VISIT_NEXT;
}

bool ae_texts_open(ae_texts *texts, const ae_data *data, ae_error *error) {
    texts->data = data;
    if (!texts->count || data->kind != AE_DATA_TABLE)
        return true;
    if ((texts->spool = tmpfile()) && !ae_table_visit(&data->table, spool_row, texts, error))
        return false;
    return (texts->spool && !ferror(texts->spool) && fseek(texts->spool, 0, SEEK_SET) == 0) ||
           ae_fail(error, AE_SYSTEM, "cannot write a temporary file: %s", strerror(errno));
}

void ae_texts_close(ae_texts *texts) {
    if (texts->spool)
        fclose(texts->spool);
    free(texts->columns);
    free(texts->cell);
    *texts = (ae_texts){0};
}

const char *ae_texts_next(ae_texts *texts) {
    const uint32_t row = (uint32_t)(texts->next / texts->count);
    const size_t column = texts->columns[texts->next++ % texts->count];
    ae_error unused;
    if (texts->spool)
        return getdelim(&texts->cell, &texts->room, '\0', texts->spool) > 0 ? texts->cell : "";
    if (texts->data->kind == AE_DATA_PICTURES && column == AE_FILE_NAMES)
        return texts->data->image_folder.names[row];
    ae_data_cells(texts->data, column, &row, 1, &texts->number, &unused);
    return texts->number.text;
}

const char *ae_texts_name(ae_texts *texts, size_t index) {
    const size_t column = texts->columns[index];
    if (texts->data->kind == AE_DATA_PICTURES)
        return column == AE_FILE_NAMES ? "file" : "label";
    snprintf(texts->number.text, sizeof texts->number.text, "column_%zu", column);
    return ae_data_name(texts->data, column) ? ae_data_name(texts->data, column) : texts->number.text;
}
