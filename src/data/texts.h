/* Gives the cells of a view as text, so that identifiers and labels can go into outputs and reports. */
#ifndef AE_DATA_TEXTS_H
#define AE_DATA_TEXTS_H

#include "data/view.h"

/* A folder of pictures has these two columns of text. A table has those that its view keeps. */
enum { AE_FILE_NAMES, AE_SUBFOLDERS };

/* Gives one cell, cut short if it is long. */
ae_phrase ae_view_cell(const ae_view *view, size_t row, size_t column);

/* Reads some columns row after row. It starts with only its view set, and zeroed it has no columns. */
typedef struct {
    const ae_view *view;
    size_t *columns, count;
    size_t next; /* counts the cells that have been read */
    ae_text_cursor cursor;
    ae_phrase scratch;
} ae_texts;

/* Adds one of the data's columns. All must be added before the first cell is read. */
bool ae_texts_add(ae_texts *texts, size_t column, ae_error *error);

/* Adds the data's row tags, if they have this role. They count as a column after its last. */
bool ae_texts_add_tags(ae_texts *texts, ae_role role, ae_error *error);
void ae_texts_clear(ae_texts *texts);

static inline void ae_texts_rewind(ae_texts *texts) {
    texts->next = 0;
    texts->cursor = (ae_text_cursor){0};
}

/* The result of each lasts until the next call of either. */
const char *ae_texts_next(ae_texts *texts);
const char *ae_texts_name(ae_texts *texts, size_t index);

#endif
