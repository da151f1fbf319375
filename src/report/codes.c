#include "report/codes.h"

#include <stdlib.h>
#include <string.h>

#include "report/chart.h"
#include "report/html.h"
#include "report/picture.h"

enum { COLOURS = 10 }; /* as report.css has, besides one for all other labels */

static int by_text(const void *a, const void *b) {
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static size_t find_name(const char *const *names, size_t count, const char *label) {
    size_t i = 0;
    while (i < count && strcmp(names[i], label) != 0)
        i++;
    return i;
}

static void write_map(FILE *stream, const ae_code_map *map) {
    const char *names[COLOURS];
    unsigned char groups[AE_MAP_ROWS];
    size_t count = 0;
    bool others = false;
    for (size_t i = 0; i < map->count && count < COLOURS; i++)
        if (*map->labels[i].text && find_name(names, count, map->labels[i].text) == count)
            names[count++] = map->labels[i].text;
    qsort(names, count, sizeof *names, by_text);
    for (size_t i = 0; i < map->count; i++) {
        const size_t found = find_name(names, count, map->labels[i].text);
        groups[i] = (unsigned char)(count && found == count ? COLOURS : found);
        others |= groups[i] == COLOURS;
    }
    fprintf(stream,
            "<h2>Map of the codes</h2><p>%zu rows, along the two directions in which their codes vary "
            "most.</p><p>",
            map->count);
    for (size_t i = 0; i < count + others; i++) {
        fprintf(stream, "<span class='key dot g%zu'>", i < count ? i : COLOURS);
        ae_html_text(stream, i < count ? names[i] : "other");
        fputs("</span>", stream);
    }
    fputs("</p><div class='map'>", stream);
    ae_chart_points(stream, map->points, groups, map->count);
    fputs("</div>\n", stream);
}

static bool write_neighbour(FILE *stream, const ae_page *page, size_t index, ae_error *error) {
    const ae_example_rows *near = &page->evaluation->near;
    const size_t features = page->schema->features;
    const float *row = near->originals + index * features;
    fputs("<td>", stream);
    if (page->schema->image.height &&
        !ae_picture_write(stream, row, page->schema->image, ae_palette_of(row, features), "row", error))
        return false;
    fprintf(stream, "row %u<br>", near->numbers[index]);
    ae_html_text(stream, near->identifiers[index].text);
    fputs(" <b>", stream);
    ae_html_text(stream, near->labels[index].text);
    fputs("</b>", stream);
    return true;
}

bool ae_write_codes(FILE *stream, const ae_page *page, ae_error *error) {
    const ae_evaluation *evaluation = page->evaluation;
    bool ok = true;
    if (evaluation->map.count)
        write_map(stream, &evaluation->map);
    if (!evaluation->near.count)
        return true;
    fprintf(stream,
            "<h2>Neighbours</h2><p>Some of those rows, and the others whose codes are nearest.</p><div "
            "class='wide'>"
            "<table class='errors near'><tr><th>query<th colspan='%d'>neighbours",
            AE_NEIGHBOURS_SHOWN);
    for (size_t i = 0; ok && i < evaluation->near.count; i++) {
        fputs(i % (1 + AE_NEIGHBOURS_SHOWN) ? "" : "\n<tr>", stream);
        ok = write_neighbour(stream, page, i, error);
    }
    fputs("</table></div>\n", stream);
    return ok;
}
