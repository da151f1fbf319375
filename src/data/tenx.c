#include "data/tenx.h"

#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/string_table.h"
#include "formats/lines.h"

#define MATRIX "matrix.mtx"

/* Finds a file by the start of its path, plain or in gzip. */
static bool find_file(ae_path *path, const char *prefix, size_t length, const char *name) {
    static const char *const ENDINGS[] = {".gz", ""};
    ae_error ignored;
    struct stat status;
    for (size_t i = 0; i < AE_COUNT(ENDINGS); i++)
        if (ae_path_format(path, &ignored, "%.*s%s%s", (int)length, prefix, name, ENDINGS[i]) &&
            stat(path->text, &status) == 0 && S_ISREG(status.st_mode))
            return true;
    return false;
}

/* `index` counts the lines that are not empty. */
typedef bool line_visitor(void *user, const ae_lines *lines, size_t index, char *line, ae_error *error);

static bool visit_lines(const char *path, line_visitor *visit, void *user, ae_error *error) {
    ae_text_file file;
    ae_lines lines = {.file = &file};
    char *line;
    bool ok = ae_text_file_open(&file, path, NULL, error);
    file.last_pass = true;
    for (size_t index = 0; ok && (ok = ae_lines_next(&lines, &line, error)) && line;)
        ok = !*line || visit(user, &lines, index++, line, error);
    ae_lines_close(&lines);
    ae_text_file_close(&file);
    return ok;
}

static bool measure(void *user, const ae_lines *lines, size_t index, char *line, ae_error *error) {
    ae_tenx_list *list = user;
    list->lines = index + 1;
    list->longest = ae_max(list->longest, strcspn(line, "\t"));
    return list->longest < sizeof(ae_phrase) ||
           ae_lines_refuse(lines, error, "the name is longer than the limit of %zu bytes",
                           sizeof(ae_phrase) - 1);
}

bool ae_tenx_find(ae_tenx *lists, const char *matrix_path, ae_error *error) {
    const char *name = strstr(basename(matrix_path), MATRIX);
    const size_t prefix = name ? (size_t)(name - matrix_path) : 0;
    *lists = (ae_tenx){0};
    const bool found = name && find_file(&lists->cells.path, matrix_path, prefix, "barcodes.tsv") &&
                       (find_file(&lists->genes.path, matrix_path, prefix, "features.tsv") ||
                        find_file(&lists->genes.path, matrix_path, prefix, "genes.tsv"));
    return !found || (visit_lines(lists->genes.path.text, measure, &lists->genes, error) &&
                      visit_lines(lists->cells.path.text, measure, &lists->cells, error));
}

typedef struct {
    json_t *names;
    ae_string_table symbols, shared;
} gene_names;

static bool note_symbol(void *user, const ae_lines *lines, size_t index, char *line, ae_error *error) {
    (void)lines;
    (void)index;
    gene_names *genes = user;
    strsep(&line, "\t");
    const char *symbol = strsep(&line, "\t");
    return !symbol || ae_string_table_intern(ae_string_table_find(&genes->symbols, symbol) == AE_NO_STRING
                                                 ? &genes->symbols
                                                 : &genes->shared,
                                             symbol, strlen(symbol), error) != AE_NO_STRING;
}

static bool name_gene(void *user, const ae_lines *lines, size_t index, char *line, ae_error *error) {
    (void)index;
    gene_names *genes = user;
    const char *identifier = strsep(&line, "\t"), *symbol = strsep(&line, "\t"),
               *name = symbol && *symbol && ae_string_table_find(&genes->shared, symbol) == AE_NO_STRING
                           ? symbol
                           : identifier;
    return json_array_append_new(genes->names, json_string(name)) == 0 ||
           ae_lines_refuse(lines, error, "the name is not UTF-8");
}

bool ae_tenx_read_genes(const ae_tenx *lists, json_t **names, ae_error *error) {
    gene_names genes = {.names = *names = json_array()};
    const bool ok = visit_lines(lists->genes.path.text, note_symbol, &genes, error) &&
                    visit_lines(lists->genes.path.text, name_gene, &genes, error);
    ae_string_table_clear(&genes.symbols);
    ae_string_table_clear(&genes.shared);
    return ok && (json_array_size(*names) == lists->genes.lines ||
                  ae_fail(error, AE_BAD_INPUT, "%s changed while it was being read", lists->genes.path.text));
}

static bool keep_barcode(void *user, const ae_lines *lines, size_t index, char *line, ae_error *error) {
    const ae_row_tags *tags = user;
    if ((index + 1) * tags->pitch > tags->storage.size)
        return ae_lines_refuse(lines, error, "the file changed while it was being read");
    memcpy((char *)tags->storage.bytes + index * tags->pitch, line,
           ae_min(strcspn(line, "\t"), tags->pitch - 1));
    return true;
}

bool ae_tenx_read_barcodes(const ae_tenx *lists, size_t budget, ae_row_tags *barcodes, ae_error *error) {
    *barcodes = (ae_row_tags){AE_IDENTIFIER, "barcode", .pitch = lists->cells.longest + 1};
    if (!ae_host_buffer_create(&barcodes->storage, lists->cells.lines * barcodes->pitch, budget, error))
        return false;
    barcodes->texts = barcodes->storage.bytes;
    return visit_lines(lists->cells.path.text, keep_barcode, barcodes, error);
}

bool ae_tenx_blame_folder(const char *folder, ae_error *error) {
    ae_path matrix;
    const size_t length = strlen(folder);
    return find_file(&matrix, folder, length - (folder[length - 1] == '/'), "/" MATRIX) &&
           ae_fail(
               error, AE_BAD_INPUT,
               "%s is a folder in 10x's layout. Name its matrix, %s, and set data.transpose = yes so that "
               "each cell is a row",
               folder, matrix.text);
}
