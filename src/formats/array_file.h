/* Files that hold an array after a header: IDX, the format of MNIST, NumPy's NPY, and safetensors. */
#ifndef AE_FORMATS_ARRAY_FILE_H
#define AE_FORMATS_ARRAY_FILE_H

#include <stdio.h>

#include "base/tensor.h"
#include "formats/input_file.h"

typedef struct {
    const char *tensor; /* which of several arrays, or NULL if there must be only one */
    bool transposed;    /* so the array must have two dimensions, which change places */
} ae_array_request;

typedef struct {
    ae_array_request request;
    ae_tensor layout; /* with no data. The first axis counts rows */
    bool big_endian, column_major, compressed;
    size_t offset;        /* of the values */
    size_t before, after; /* the bytes of other arrays, on each side of the values */
} ae_array_header;

typedef bool ae_header_reader(ae_input_file *file, ae_array_header *header, ae_error *error);
ae_header_reader ae_idx_read_header, ae_npy_read_header;

/* Whether a file's first four bytes are a whole and valid start of an IDX file. */
bool ae_is_idx(const unsigned char *start);

/* Reads the header of a file that was just opened, and holds it against the limits and the file's size. */
bool ae_array_open(ae_input_file *file, ae_header_reader *reader, ae_array_request request,
                   ae_array_header *header, ae_error *error);

/* Reads the values that follow, as they are stored. */
bool ae_array_read(ae_input_file *file, const ae_array_header *header, void *values, ae_error *error);

/* Writes what goes before the values of a little-endian, row-major NPY file. */
void ae_npy_write_header(FILE *stream, const ae_tensor *layout);

/* The same for one string of bytes. */
void ae_npy_write_word_header(FILE *stream, size_t length);

/* Copies column-major values into row-major order. */
void ae_array_reorder(const ae_array_header *header, const void *from, void *to);

#endif
