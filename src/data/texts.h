/* Some columns of a data set as text, row after row, to be carried into an output. */
#ifndef AE_DATA_TEXTS_H
#define AE_DATA_TEXTS_H

#include <stdio.h>

#include "data/dataset.h"

/* Zeroed means "no columns". */
typedef struct {
    const ae_data *data;
    size_t *columns, count;
    size_t next; /* counts cells */
    FILE *spool; /* a table's cells, each ending with a zero byte */
    char *cell;
    size_t room;
    ae_phrase number;
} ae_texts;

/* For pictures, a column is AE_FILE_NAMES or AE_SUBFOLDERS. */
bool ae_texts_add(ae_texts *texts, size_t column, ae_error *error);
bool ae_texts_open(ae_texts *texts, const ae_data *data, ae_error *error);
void ae_texts_close(ae_texts *texts);

/* Lasts until the next call. */
const char *ae_texts_next(ae_texts *texts);
const char *ae_texts_name(ae_texts *texts, size_t index);

#endif
