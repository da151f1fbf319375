/* Says what each column of a table or an array holds, from its profile, once markers count as gaps. */
#ifndef AE_DATA_CONTENT_H
#define AE_DATA_CONTENT_H

#include "data/markers.h"

enum { AE_FEW_VALUES = 100 };

typedef struct {
    const ae_data *data;
    const ae_table_profile *profile;
    const json_t *texts; /* as ae_table_profiler_finish leaves them */
    ae_decimal decimal;
    ae_converted measured; /* an array's profile. Its "lines" are its rows, from 1 */
} ae_contents;

/* The data is no folder of pictures. Fails if a table's decimal mark is in doubt. Close it even then. */
bool ae_contents_open(ae_contents *contents, const ae_data *data, ae_error *error);
void ae_contents_close(ae_contents *contents);

typedef enum {
    AE_HOLDS_NOTHING,
    AE_HOLDS_NUMBERS,
    AE_HOLDS_STRAY_TEXT, /* among numbers */
    AE_HOLDS_DATES,
    AE_HOLDS_CATEGORIES,
    AE_HOLDS_MANY_CATEGORIES, /* more than AE_FEW_VALUES */
    AE_HOLDS_FREE_TEXT
} ae_holding;

typedef struct {
    const char *text;
    ae_text_count use;
} ae_listed_text;

typedef struct {
    ae_holding holds;
    const ae_column_profile *profile;
    const ae_number_profile *numbers;
    const json_t *listed;         /* for ae_content_text */
    size_t known;                 /* the cells that are no gaps */
    size_t texts, distinct_texts; /* among those */
    size_t misspelt;              /* numbers that have the other decimal mark */
    /* The lowest and the highest values, in ascending order. With fewer than all places filled, there are no
     * others, unless markers have left some empty. */
    ae_extreme values[2 * AE_EXTREMES];
    size_t value_count;
    bool whole;
    ae_phrase gap_words; /* how its gaps are spelt, as in "NA, -9999" */
} ae_content;

ae_content ae_column_content(const ae_contents *contents, const ae_marker_index *markers, size_t column);

/* Gives one of the texts that the profile lists, or one with no text after the last. */
ae_listed_text ae_content_text(const ae_content *content, size_t index);

/* Gives "line 7" or "row 6". */
ae_phrase ae_contents_place(const ae_contents *contents, size_t line);

#endif
