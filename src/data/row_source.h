/* Rows that are ready for a network, as the host can give them: what is known of them, and how to stage any
 * block of them. engine/rows.h takes a source to the device, and has the op that gathers a batch in each
 * encoding. */
#ifndef AE_DATA_ROW_SOURCE_H
#define AE_DATA_ROW_SOURCE_H

#include "spec/schema.h"

typedef enum {
    AE_FLOAT_ROWS,  /* already scaled */
    AE_GAPPY_ROWS,  /* the same, with NaN for gaps */
    AE_BYTE_ROWS,   /* which the device scales as it gathers them */
    AE_SPARSE_ROWS, /* the planes of ae_sparse_plane, up to the scaled values */
    AE_COUNT_ROWS   /* all of them */
} ae_row_encoding;

/* A sparse row is these lists, side by side and each padded with zeros. The last has one value. */
typedef enum { AE_COLUMN_PLANE, AE_VALUE_PLANE, AE_COUNT_PLANE, AE_TOTAL_PLANE } ae_sparse_plane;
enum { AE_PLANE_ALIGN = 16 };

/* Copies the rows with these numbers to `staged`, `pitch` bytes apart. It leaves what lies between alone.
 * Several threads may call it at once, each with its own `scratch`, which has room for one row. */
typedef void ae_row_reader(const void *user, const uint32_t *numbers, size_t count, char *staged,
                           size_t pitch, double *scratch);

/* It owns nothing. */
typedef struct {
    size_t count, columns;
    ae_row_encoding encoding;
    const float
        *constants; /* for bytes, a row of offsets and one of scales; for gaps, a row of what fills them */
    const ae_missing_counts *missing; /* for each row, or NULL */
    size_t cells;                     /* of a row in its file, where a category is one cell */
    const uint32_t *classes;          /* for each row, or NULL */
    ae_row_reader *reader;            /* NULL for floats that the device computes */
    const void *user;
    bool read_once;   /* so a copy on the device would gain nothing */
    bool overlapping; /* they are windows, so such a copy would hold each value many times */
    size_t plane,
        usual_entries; /* of sparse rows: the words of a plane, and how many entries a row has on average */
} ae_row_source;

static inline bool ae_source_is_sparse(const ae_row_source *source) {
    return source->encoding == AE_SPARSE_ROWS || source->encoding == AE_COUNT_ROWS;
}

#endif
