/* A CSV or TSV file, which is parsed twice. Opening it is the first pass, which finds what each column holds.
 * data/table_values.h makes the second, which cannot come sooner because a model decides which columns are
 * text. */
#ifndef AE_DATA_TABLE_H
#define AE_DATA_TABLE_H

#include "data/conversion.h"
#include "data/table_profile.h"
#include "formats/dialect.h"

typedef enum {
    AE_TRANSPOSITION_UNSAID, /* a matrix is taken as it is, but one in 10x's layout is refused */
    AE_TRANSPOSED_IF_TENX,
    AE_NOT_TRANSPOSED,
    AE_TRANSPOSED
} ae_transposition;

typedef struct {
    char separator; /* 0 to find it */
    ae_header_choice header;
    ae_decimal decimal;   /* AE_DECIMAL_COUNT to find it */
    const char *encoding; /* as iconv names it, or NULL for UTF-8 */
    size_t budget;
    bool spaces_are_text; /* so they are never found to be the separator */
    ae_transposition transposition;
    const char *tensor; /* of a safetensors file, or NULL if it must have only one */
} ae_read_options;

typedef struct {
    const char *path;
    ae_dialect dialect;
    char *encoding;     /* NULL for UTF-8 */
    ae_decimal decimal; /* as it was given, or as the table alone suggests */
    bool decimal_given, header_given;
    bool has_bom;
    ae_converted storage; /* which holds the profile, the names and the texts */
    const ae_table_profile *profile;
    const json_t *names;    /* NULL if there is no header */
    bool empty_lines_count; /* the second pass takes each empty line as a row of empty cells */
} ae_table;

/* The file's path must outlive the table, but the file need not. Close the table even if this fails. */
bool ae_table_open(ae_table *table, ae_text_file *file, ae_read_options options, ae_error *error);
void ae_table_close(ae_table *table);

/* Adds the table's encoding to the checksum of a recipe. */
uint32_t ae_table_stamp(const ae_table *table, uint32_t checksum);

const char *ae_table_name(const ae_table *table, size_t column);

/* Fails with a message that gives a cell's place and text, and then the advice. */
bool ae_table_refuse_cell(const ae_table *table, ae_cell_note cell, const char *advice, ae_error *error);

/* Fails unless the row has a cell for every column, and no text past the last. */
bool ae_table_check_row(const ae_table *table, const ae_text_row *row, ae_error *error);

/* Continues a sentence about a cell or a name. */
#define AE_NOT_UTF8 "is not UTF-8; name the file's encoding, as in --set data.encoding=cp1252"

#endif
