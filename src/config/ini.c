/* INI files. inih finds sections and keys, and the reader here makes up for what it lacks: line numbers,
 * long lines, indentation, quotes and empty sections. */
#include <ctype.h>
#include <ini.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "config/config.h"

typedef struct {
    ae_config *config;
    const char *path;
    char *rest; /* the text still to read */
    char *line; /* the current line in full, without its indentation */
    size_t line_number;
    bool header_due; /* the next line given to inih is a stand-in, which makes it report the section */
    size_t first_seen[1 + AE_MAX_DEPTH][AE_KEY_COUNT];
    bool failed;
    ae_error *error;
} line_reader;

static const char BLANKS[] = " \t";

static bool is_blank_or_comment(const char *text) {
    return strchr("#;", text[strspn(text, BLANKS)]) != NULL;
}

/* Text pasted from a page has no-break spaces. Those inside a value stay, since a path may hold one. */
static void blank_no_break_spaces(char *line) {
    for (bool after_key = false; *line; line++) {
        if (strncmp(line, "\xC2\xA0", 2) == 0)
            line[0] = line[1] = ' ';
        if (after_key && !strchr(BLANKS, *line))
            return;
        after_key = after_key || strchr("=:", *line);
    }
}

/* Gives inih a line only up to the mark that ends its name, with each run of blanks as one. Its buffer has
 * 200 bytes, and its versions differ in what they do with a line that fills it. A name that is cut is
 * unknown. */
static char *abridge(const char *line, char *buffer, size_t size) {
    const char *end = is_blank_or_comment(line) ? line : strpbrk(line, *line == '[' ? "]" : "=:");
    size_t length = 0;
    for (const char *next = line; next < end && length + sizeof "=\n" < size; next++)
        if (!strchr(BLANKS, next[0]) || !strchr(BLANKS, next[1]))
            buffer[length++] = *next;
    snprintf(buffer + length, size - length, "%.1s\n", is_blank_or_comment(line) ? "" : end);
    return buffer;
}

static char *next_line(char *buffer, int size, void *user) {
    line_reader *reader = user;
    if (reader->failed)
        return NULL;
    if (reader->header_due) {
        reader->header_due = false;
        return abridge("=", buffer, (size_t)size);
    }
    if (!*reader->rest)
        return NULL;
    char *end = reader->rest + strcspn(reader->rest, "\r\n");
    reader->line = reader->rest;
    reader->rest = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
    *end = '\0';
    blank_no_break_spaces(reader->line);
    reader->line += strspn(reader->line, BLANKS);
    reader->line_number++;
    reader->header_due = *reader->line == '[';
    const bool understood =
        reader->header_due
            ? strchr(reader->line, ']') != NULL
            : is_blank_or_comment(reader->line) || strcspn(reader->line, "=:") < strcspn(reader->line, "#;");
    if (!understood) {
        ae_error_set(reader->error, AE_BAD_INPUT,
                     "expected [section] or key = value, and found '%.60s'; a comment starts with # or ;",
                     reader->line);
        reader->failed = true;
        return NULL;
    }
    return abridge(reader->line, buffer, (size_t)size);
}

/* In a path or a column's name, a comment needs a space before it. Elsewhere it does not, but "500;100" is a
 * list unless commas already make one. */
static bool starts_comment(const char *value, const char *mark, ae_value_kind kind) {
    const bool path = kind == AE_VALUE_PATH || kind == AE_VALUE_SHARE_OR_PATH || ae_is_list(kind);
    const bool list = kind == AE_VALUE_WIDTHS && *mark == ';' &&
                      !memchr(value, ',', (size_t)(mark - value)) &&
                      isdigit((unsigned char)mark[1 + strspn(mark + 1, BLANKS)]);
    return (*mark == '#' || *mark == ';') && (strchr(BLANKS, mark[-1]) || !(path || list));
}

/* Cuts the value out of a line, in place. */
static char *value_in(char *line, ae_value_kind kind, ae_error *error) {
    char *value = strpbrk(line, "=:") + 1, *end;
    value += strspn(value, BLANKS);
    /* In a list of columns, double quotes belong to single names. */
    const bool list = ae_is_list(kind);
    if ((*value == '"' && !list) || *value == '\'') {
        for (end = strchr(value + 1, *value); end && !is_blank_or_comment(end + 1);)
            end = strchr(end + 1, *value);
        if (!end) {
            ae_error_set(error, AE_BAD_INPUT, "the value opens with %c, and does not end with one", *value);
            return NULL;
        }
        value++;
    } else {
        end = value;
        for (bool quoted = false; *end && (quoted || !starts_comment(value, end, kind)); end++)
            quoted ^= list && *end == '"';
        while (end > value && strchr(BLANKS, end[-1]))
            end--;
    }
    *end = '\0';
    return value;
}

static bool take_entry(line_reader *reader, const char *typed_section, const char *name) {
    ae_error *error = reader->error;
    ae_section section;
    ae_key key;
    if (!ae_find_section(typed_section, &section, error))
        return false;
    if (*reader->line == '[')
        return is_blank_or_comment(strchr(reader->line, ']') + 1) ||
               ae_fail(error, AE_BAD_INPUT, "[%s] needs a line to itself", typed_section);
    if (!ae_find_key(section, name, &key, error))
        return false;
    size_t *first = &reader->first_seen[1 + section.layer][key];
    if (*first)
        return ae_fail(error, AE_BAD_INPUT, "'%s' in [%s] is repeated; it was set on line %zu", name,
                       typed_section, *first);
    *first = reader->line_number;
    const char *value = value_in(reader->line, AE_KEYS[key].kind, error);
    return value && ae_config_put(reader->config, key, section.layer, value, reader->path, *first, error);
}

static int on_entry(void *user, const char *section, const char *name, const char *cut_value) {
    (void)cut_value;
    line_reader *reader = user;
    reader->failed = !take_entry(reader, section, name);
    return !reader->failed;
}

static bool parse(ae_config *config, const char *path, char *text, size_t size, ae_error *error) {
    if (strlen(text) != size)
        return ae_fail(
            error, AE_BAD_INPUT,
            "%s holds zero bytes, so it is UTF-16 or no text at all; a config is an INI file in UTF-8", path);
    line_reader reader = {.config = config, .path = path, .rest = text, .error = error};
    reader.rest += strncmp(text, AE_BOM, strlen(AE_BOM)) == 0 ? strlen(AE_BOM) : 0;
    const int outcome = ini_parse_stream(next_line, &reader, on_entry, &reader);
    if (reader.failed)
        return ae_fail_within(error, "%s:%zu: ", path, reader.line_number);
    return outcome == 0 || ae_fail(error, AE_BAD_INPUT, "%s has a name that holds a comment", path);
}

bool ae_config_read(ae_config *config, const char *path, ae_error *error) {
    size_t size;
    char *text = ae_read_file(path, AE_MAX_CONFIG_BYTES, &size, error);
    const bool ok =
        text && parse(config, path, text, size, error) && ae_path_resolve(&config->file, path, NULL, error);
    free(text);
    return ok;
}
