/* Reads the bytes of a data file, which may be compressed, or be the one data file of a ZIP archive. Messages
 * continue a sentence that starts with the file's name. */
#ifndef AE_FORMATS_INPUT_FILE_H
#define AE_FORMATS_INPUT_FILE_H

#include "formats/container.h"
#include "formats/gzip.h"

enum {
    AE_MAX_EXPANSION = 1032,            /* the most that deflate can reach, so no gzip file is past it */
    AE_ALWAYS_UNPACKED_BYTES = 1 << 26, /* however small the compressed file is */
    AE_MAX_DICTIONARY_BYTES = 1 << 27   /* of xz; libzstd has the same limit of its own */
};

/* Zeroed means "none". */
typedef struct {
    ae_origin origin;
    size_t file_size;
    size_t most_bytes;                   /* that it can give, or may give if it is compressed */
    unsigned char start[AE_START_BYTES]; /* of what it gives */
    size_t start_size;
    size_t position;
    bool is_sparse_npz; /* so its members are opened by name */

    int descriptor;
    ae_gzip *gzip;
    ae_container container;
    size_t member_index;
    bool ended;
} ae_input_file;

/* `path` must outlive the file. Unlike the others, this function's message is a whole sentence. Close the
 * file even if this fails. */
bool ae_input_file_open(ae_input_file *file, const char *path, ae_error *error);

/* The same for one file of a ZIP archive that has several. */
bool ae_input_file_open_member(ae_input_file *file, const char *path, const char *name, ae_error *error);
void ae_input_file_close(ae_input_file *file);
bool ae_input_file_rewind(ae_input_file *file, ae_error *error);

/* Gives fewer than `size` bytes only at the end. Reading that far is what verifies the checksum. */
bool ae_input_file_read(ae_input_file *file, void *bytes, size_t size, size_t *got, ae_error *error);

/* Reads exactly `size` bytes of the file's `part`, such as "header". */
bool ae_input_file_read_part(ae_input_file *file, void *bytes, size_t size, const char *part,
                             ae_error *error);

#endif
