#include "formats/python_line.h"

#include <string.h>
#include <utf8proc.h>

static const char *const MODULES[] = {
    [AE_GZIP] = "gzip", [AE_BZIP2] = "bz2", [AE_XZ] = "lzma", [AE_ZSTD] = "zstandard", [AE_ZIP] = "zipfile"};

/* The categories from ZL on are line separators, controls, and marks of format such as those of direction. */
static bool is_printable(utf8proc_int32_t character) {
    return utf8proc_category(character) < UTF8PROC_CATEGORY_ZL;
}

void ae_python_quote(FILE *stream, const char *text, const char *suffix) {
    fputc('\'', stream);
    for (utf8proc_ssize_t length; *text; text += length > 0 ? length : 1) {
        utf8proc_int32_t character;
        length =
            utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)strnlen(text, 4), &character);
        if (length <= 0) /* Python holds such a byte of a path as a lone surrogate */
            fprintf(stream, "\\udc%02x", (unsigned char)*text);
        else if (!is_printable(character))
            fprintf(stream, character < 0x100 ? "\\x%02x" : "\\U%08x", (unsigned)character);
        else
            fprintf(stream, "%s%.*s", strchr("'\\", *text) ? "\\" : "", (int)length, text);
    }
    fprintf(stream, "%s'", suffix);
}

static void write_source(FILE *stream, const ae_origin *origin) {
    if (origin->compression)
        fprintf(stream, "io.BytesIO(%s.%s(", MODULES[origin->compression],
                origin->member ? "ZipFile" : "open");
    ae_python_quote(stream, origin->path, "");
    if (!origin->compression)
        return;
    fputs(").read(", stream);
    if (origin->member)
        ae_python_quote(stream, origin->member, "");
    fputs("))", stream);
}

static bool skip(const char **code, const char *mark) {
    const bool found = strncmp(*code, mark, strlen(mark)) == 0;
    *code += found ? strlen(mark) : 0;
    return found;
}

bool ae_fail_with_python(ae_error *error, const ae_origin *origin, const char *code, const char *name) {
    FILE *stream = fmemopen(error->message, sizeof error->message - 1, "a");
    if (!stream)
        return false;
    fputs("\n    ", stream);
    if (origin->compression && strstr(code, "{source}"))
        fprintf(stream, "import io, %s; ", MODULES[origin->compression]);
    while (*code)
        if (skip(&code, "{source}"))
            write_source(stream, origin);
        else if (skip(&code, "{path}"))
            ae_python_quote(stream, origin->path, "");
        else if (skip(&code, "{csv}"))
            ae_python_quote(stream, origin->path, ".csv");
        else if (skip(&code, "{npy}"))
            ae_python_quote(stream, origin->path, ".npy");
        else if (skip(&code, "{name}"))
            ae_python_quote(stream, name, "");
        else
            fputc(*code++, stream);
    fclose(stream);
    error->message[sizeof error->message - 1] = '\0';
    return false;
}
