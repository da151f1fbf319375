#include "formats/zip_listing.h"

#include <fnmatch.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "formats/python_line.h"
#include "formats/unsupported.h"

enum { MOST_LISTED = 12, LONGEST_NAME = 200 };

typedef struct {
    char *names[MOST_LISTED]; /* of the first data files */
    size_t count, arrays;
    size_t largest, largest_size; /* among the names */
    size_t last_index;            /* among all files */
    size_t xlsx_parts, ods_parts, sparse_parts;
} listing;

static bool matches(const char *patterns, const char *name) {
    return fnmatch(patterns, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* What an operating system adds, and what is only there to be read by people. */
static bool is_clutter(const char *name) {
    const char *last = basename(name);
    return *last == '.' || strstr(name, "__MACOSX/") || strstr(name, ".ipynb_checkpoints/") ||
           matches("@(Thumbs.db|desktop.ini)", last) || matches("@(README|LICEN[CS]E)?(.txt|.md)", last);
}

static bool add(listing *list, const char *name, size_t size, size_t index, ae_error *error) {
    list->xlsx_parts += matches("xl/workbook.@(xml|bin)", name);
    list->ods_parts += matches("@(mimetype|content.xml)", name);
    list->sparse_parts += matches("@(format|shape|data).npy", name);
    list->arrays += matches("*.npy", name);
    list->last_index = index;
    if (list->count++ >= MOST_LISTED)
        return true;
    if (size > list->largest_size) {
        list->largest = list->count - 1;
        list->largest_size = size;
    }
    return (list->names[list->count - 1] = ae_format(error, "%s", name)) != NULL;
}

static bool write_names(FILE *stream, const void *content, ae_error *error) {
    (void)error;
    const listing *list = content;
    for (size_t i = 0; i < ae_min(list->count, MOST_LISTED); i++) {
        char start[LONGEST_NAME + 1];
        snprintf(start, sizeof start, "%s", list->names[i]);
        fputs(i ? ", " : "", stream);
        ae_python_quote(stream, start, strlen(list->names[i]) > LONGEST_NAME ? "..." : "");
    }
    if (list->count > MOST_LISTED)
        fprintf(stream, " and %zu more", list->count - MOST_LISTED);
    return true;
}

static bool refuse_several(const listing *list, const ae_origin *origin, ae_error *error) {
    const bool npz = list->arrays == list->count;
    for (size_t i = 0; npz && i < ae_min(list->count, MOST_LISTED); i++)
        *strrchr(list->names[i], '.') = '\0';
    char *names = ae_write_string(write_names, list, NULL, error);
    if (!names)
        return false;
    ae_error_set(error, AE_BAD_INPUT, "holds %zu %s, and aetrain reads one: %s. %s", list->count,
                 npz ? "arrays" : "files", names,
                 npz ? "This line of Python saves one of them alone:"
                     : "Unpack it, and give aetrain one file, or the folder if they are pictures");
    free(names);
    return npz &&
           ae_fail_with_python(error, origin, "import numpy; numpy.save({npy}, numpy.load({source})[{name}])",
                               list->names[list->largest]);
}

static bool check_one_member(const listing *list, const char *path, ae_error *error) {
    const ae_origin whole = {.path = path};
    if (list->count <= 1)
        return list->count || ae_fail(error, AE_BAD_INPUT, "is a ZIP archive that holds no data file");
    if (list->xlsx_parts)
        return ae_refuse_format(AE_FORMAT_XLSX, &whole, error);
    if (list->ods_parts == 2)
        return ae_refuse_format(AE_FORMAT_ODS, &whole, error);
    return refuse_several(list, &whole, error);
}

static bool read_listing(ae_container *archive, listing *list, ae_error *error) {
    const char *name;
    for (size_t index = 0, size; ae_container_next(archive, &name, &size, error); index++) {
        if (!name)
            return true;
        if (!is_clutter(name) && !add(list, name, size, index, error))
            return false;
    }
    return false;
}

bool ae_zip_find_member(ae_container *archive, const char *path, char **name, size_t *index,
                        bool *is_sparse_npz, ae_error *error) {
    listing list = {0};
    bool ok = read_listing(archive, &list, error);
    *is_sparse_npz = list.sparse_parts == 3;
    ok = ok && (*is_sparse_npz || check_one_member(&list, path, error));
    *name = list.names[0];
    *index = list.last_index;
    for (size_t i = 1; i < MOST_LISTED; i++)
        free(list.names[i]);
    return ok;
}

bool ae_zip_find_named(ae_container *archive, const char *name, size_t *index, ae_error *error) {
    const char *next;
    size_t size;
    for (*index = 0; ae_container_next(archive, &next, &size, error); ++*index)
        if (!next || strcmp(next, name) == 0)
            return next || ae_fail(error, AE_BAD_INPUT, "lacks %s", name);
    return false;
}
