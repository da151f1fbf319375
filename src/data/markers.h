/* Markers are the cells that stand for gaps, such as -9999. data.missing lists them, and docs/data.md has its
 * form. */
#ifndef AE_DATA_MARKERS_H
#define AE_DATA_MARKERS_H

#include "data/dataset.h"

/* Adds the items of a list such as "-9999, age=999, !NA, country!=NA". Its columns are the schema's, and
 * messages name the data. */
bool ae_markers_parse(ae_markers *markers, const char *list, const ae_schema *schema, const ae_data *data,
                      ae_error *error);

typedef struct {
    const char *text;
    double number; /* or NaN */
    bool is_gap;
} ae_indexed_marker;

/* The markers of each column, side by side. Zeroed means "none". */
typedef struct {
    ae_indexed_marker *items;
    size_t *starts; /* where those for all columns start, then those of each column, and where the last end */
} ae_marker_index;

/* The markers must outlive the index. Close it even if this fails. */
bool ae_marker_index_open(ae_marker_index *index, const ae_markers *markers, size_t columns, ae_error *error);
void ae_marker_index_close(ae_marker_index *index);

static inline bool ae_column_has_markers(const ae_marker_index *index, size_t column) {
    return index->starts && (index->starts[1] || index->starts[column + 2] > index->starts[column + 1]);
}

/* Gives the marker that decides whether a cell is a gap, or NULL if none does. `text` is NULL for a cell of
 * an array, and `number` is NaN for a cell that is no number. */
const ae_indexed_marker *ae_marker_index_find(const ae_marker_index *index, size_t column, const char *text,
                                              double number);

static inline bool ae_is_gap(const ae_marker_index *index, size_t column, const char *text, double number,
                             bool by_default) {
    const ae_indexed_marker *marker =
        index->starts ? ae_marker_index_find(index, column, text, number) : NULL;
    return marker ? marker->is_gap : by_default;
}

/* Gives the shortest text that matches a value as a marker. */
ae_phrase ae_spell_marker(double value);

#endif
