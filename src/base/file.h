/* Reads whole files, replaces files atomically, and builds paths. */
#ifndef AE_BASE_FILE_H
#define AE_BASE_FILE_H

#include <limits.h>
#include <stdio.h>

#include "base/error.h"

/* Spreadsheets and editors know UTF-8 by this mark at the start of a file. */
#define AE_BOM "\xEF\xBB\xBF"

typedef struct {
    char text[PATH_MAX];
} ae_path;

/* Formats a path, and fails if the system could not open one so long. */
bool ae_path_format(ae_path *path, ae_error *error, const char *format, ...) AE_PRINTF(3);

/* Makes `path` absolute. A relative one starts from the folder that holds the file `beside`, or from the
 * current folder if that is NULL. "~/" is the home folder. */
bool ae_path_resolve(ae_path *resolved, const char *path, const char *beside, ae_error *error);

bool ae_is_folder(const char *path);
bool ae_same_file(const char *first, const char *second);

/* Makes a folder and its missing parents. */
bool ae_make_folder(const char *path, ae_error *error);

/* Makes the folder that aetrain may fill and the user may empty, and `name` within it. */
bool ae_cache_folder(ae_path *folder, const char *name, ae_error *error);

/* Reads a file of at most `limit` bytes, and appends a zero byte that `size` does not count. */
char *ae_read_file(const char *path, size_t limit, size_t *size, ae_error *error);

/* Prints a file's content. Stream errors are found afterwards, so it need not check them. */
typedef bool ae_writer(FILE *stream, const void *content, ae_error *error);

/* Replaces `path` once the new content is complete and on disk. On failure the old file is untouched. */
bool ae_write_file(const char *path, ae_writer *writer, const void *content, ae_error *error);
bool ae_write_bytes(const char *path, const void *bytes, size_t size, ae_error *error);

/* Removes what killed writers left in a folder. No other writer may be at work there. */
void ae_remove_partial_files(const char *folder);

/* Runs a writer into a new string. `size` may be NULL. */
char *ae_write_string(ae_writer *writer, const void *content, size_t *size, ae_error *error);

#endif
