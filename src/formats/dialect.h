/* Finds from a table's first rows how it is written: its separator, and where its header and rows start. */
#ifndef AE_FORMATS_DIALECT_H
#define AE_FORMATS_DIALECT_H

#include "formats/text_file.h"

typedef enum { AE_HEADER_AUTO, AE_HEADER_YES, AE_HEADER_NO } ae_header_choice;

typedef struct {
    char separator; /* as ae_delimited_read takes it */
    size_t columns;
    size_t cells;       /* of a usual line: more, if the last ones are all empty */
    size_t header_line; /* 0 if there is no header */
    size_t first_line;  /* of the rows */
    bool titles;        /* there is text above both */
    int header_shift;   /* column N has the name in cell N + header_shift */
} ae_dialect;

/* A `separator` of 0 is to be found. Fails, with the key that settles it, if the file is ambiguous. */
bool ae_dialect_find(ae_text_file *file, char separator, ae_header_choice header, ae_dialect *dialect,
                     ae_error *error);

const char *ae_separator_name(char separator);

#endif
