/* Finds columns by their names, as they are written or else in any letter case, and by their positions. */
#ifndef AE_DATA_COLUMN_NAMES_H
#define AE_DATA_COLUMN_NAMES_H

#include "base/string_table.h"
#include "data/dataset.h"

enum { AE_NAME_ABSENT = -1, AE_NAME_REPEATED = -2 };

typedef struct {
    ae_string_table names;
    long long *positions; /* for each name, its column or AE_NAME_REPEATED */
} ae_name_map;

typedef struct {
    const ae_data *data; /* which messages name */
    size_t count;
    ae_name_map exact, folded;
} ae_name_index;

/* Indexes the columns of `schema`, or the data's own if that is NULL. Close the index even if this fails. */
bool ae_name_index_open(ae_name_index *index, const ae_data *data, const ae_schema *schema, ae_error *error);
void ae_name_index_close(ae_name_index *index);

/* Gives a position, AE_NAME_ABSENT or AE_NAME_REPEATED. */
long long ae_name_index_find(const ae_name_index *index, const char *name);

/* `item` is a name, a position from 0 (or from the end, if negative), or a range such as 3-7. */
bool ae_name_index_find_range(const ae_name_index *index, const char *item, size_t *first, size_t *last,
                              ae_error *error);

bool ae_refuse_repeated_name(const ae_data *data, const char *name, ae_error *error);

#endif
