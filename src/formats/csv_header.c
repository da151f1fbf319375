#include "formats/csv_header.h"

#include <strings.h>

#include "base/memory.h"

typedef struct ae_csv_title {
    char *name;
    ae_name_origin origin;
} title;

void ae_csv_header_add(ae_csv_header *header, ae_name_origin origin, const char *prefix, const char *name) {
    ae_error unused;
    title *titles = ae_resize(header->titles, header->count + 1, sizeof *titles, &unused);
    char *whole = titles ? ae_format(&unused, "%s%s", prefix, name) : NULL;
    header->titles = titles ? titles : header->titles;
    header->incomplete |= !whole;
    if (whole)
        titles[header->count++] = (title){whole, origin};
}

static bool is_shared(const ae_csv_header *header, const title *one) {
    for (const title *other = header->titles; other < header->titles + header->count; other++)
        if (other != one && strcasecmp(other->name, one->name) == 0)
            return true;
    return false;
}

static bool make_distinct(const ae_csv_header *header, title *one, ae_error *error) {
    while (one->origin == AE_CARRIED_NAME && is_shared(header, one)) {
        char *longer = ae_format(error, "input_%s", one->name);
        if (!longer)
            return false;
        free(one->name);
        one->name = longer;
    }
    return true;
}

bool ae_csv_header_write(ae_csv_header *header, ae_csv_line *line, ae_error *error) {
    bool ok = !header->incomplete || ae_out_of_memory(error);
    for (size_t i = 0; ok && line->stream && i < header->count; i++)
        if ((ok = make_distinct(header, &header->titles[i], error)))
            ae_csv_text(line, header->titles[i].name);
    if (ok && line->stream)
        ae_csv_end(line);
    for (size_t i = 0; i < header->count; i++)
        free(header->titles[i].name);
    free(header->titles);
    *header = (ae_csv_header){0};
    return ok;
}
