#include "report/units.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

static double share_of(const ae_page *page, const ae_unit_record *unit) {
    return (double)unit->firings / (double)page->evaluation->rows[AE_TRAINING];
}

static void write_frequencies(FILE *stream, const ae_page *page) {
    enum { DECADES = 10 };
    const size_t width = ae_code_width(page->shape);
    size_t counts[DECADES] = {0}, most = page->evaluation->dead_units, last = 0;
    for (const ae_unit_record *unit = page->evaluation->units; unit < page->evaluation->units + width; unit++)
        if (unit->firings) {
            const size_t decade = ae_min((size_t)floor(-log10(share_of(page, unit))), DECADES - 1);
            most = ae_max(most, ++counts[decade]);
            last = ae_max(last, decade);
        }
    fputs("<table class='errors'><tr><th>fires on<th>units<th>", stream);
    for (size_t i = 0; i <= last + 1; i++) {
        const size_t count = i > last ? page->evaluation->dead_units : counts[i];
        if (i > last)
            fputs("\n<tr><th>no row", stream);
        else
            fprintf(stream, "\n<tr><th>%g%% to %g%% of the rows", pow(10, 1 - (double)i),
                    pow(10, 2 - (double)i));
        fprintf(stream, "<td>%zu<td class='bar'><div style='width:%.0f%%'></div>", count,
                100 * (double)count / (double)most);
    }
    fputs("</table>\n", stream);
}

static int busiest_first(const void *a, const void *b) {
    const ae_unit_record *first = *(const ae_unit_record *const *)a,
                         *second = *(const ae_unit_record *const *)b;
    if (first->firings != second->firings)
        return first->firings > second->firings ? -1 : 1;
    return first < second ? -1 : 1;
}

static bool write_examples(FILE *stream, const ae_page *page, ae_error *error) {
    enum { MOST = 100 };
    const ae_unit_record *units = page->evaluation->units;
    const size_t width = ae_code_width(page->shape), alive = width - page->evaluation->dead_units,
                 shown = ae_min(alive, MOST);
    const ae_unit_record **ranked = ae_alloc(width, sizeof(const ae_unit_record *), error);
    if (!ranked)
        return false;
    for (size_t i = 0; i < width; i++)
        ranked[i] = &units[i];
    qsort((void *)ranked, width, sizeof(const ae_unit_record *), busiest_first);
    fprintf(stream,
            "<p>These %zu units are spread from the busiest to the rarest, and units.csv has them "
            "all.</p><div class='tall'>"
            "<table class='errors'><tr><th>unit<th>fires on<th class='miss' colspan='%d'>the training rows "
            "that excite it most, with its value",
            shown, AE_EXCITING_ROWS);
    for (size_t i = 0; i < shown; i++) {
        const ae_unit_record *unit = ranked[i * alive / shown];
        fprintf(stream, "\n<tr><th>%td<td>%.2g%%", unit - units, 100 * share_of(page, unit));
        for (size_t j = 0; j < ae_min(unit->firings, AE_EXCITING_ROWS); j++)
            fprintf(stream, "<td class='miss'>%u <span>%.3g</span>", unit->rows[j], unit->values[j]);
    }
    fputs("</table></div>\n", stream);
    free((void *)ranked);
    return true;
}

bool ae_write_units(FILE *stream, const ae_page *page, ae_error *error) {
    const ae_evaluation *evaluation = page->evaluation;
    if (!evaluation->units)
        return true;
    fprintf(stream,
            "<h2>The units of the code</h2><p>With at most %zu of its %zu units active, the code leaves "
            "<b>%.3g%%</b> of the variance "
            "of the %s rows unexplained. Dead units, which fire on no training row: <b>%zu</b>.</p>",
            page->shape->active, ae_code_width(page->shape), 100 * ae_unexplained_variance(evaluation),
            ae_set_word(evaluation->shown), evaluation->dead_units);
    write_frequencies(stream, page);
    return write_examples(stream, page, error);
}

bool ae_units_write(FILE *stream, const void *content, ae_error *error) {
    (void)error;
    const ae_page *page = content;
    fputs("unit,firings,frequency", stream);
    for (size_t j = 1; j <= AE_EXCITING_ROWS; j++)
        fprintf(stream, ",row_%zu,value_%zu", j, j);
    for (size_t i = 0; i < ae_code_width(page->shape); i++) {
        const ae_unit_record *unit = &page->evaluation->units[i];
        fprintf(stream, "\n%zu,%zu,%.7g", i, unit->firings, share_of(page, unit));
        for (size_t j = 0; j < AE_EXCITING_ROWS; j++)
            if (j < unit->firings)
                fprintf(stream, ",%u,%.7g", unit->rows[j], unit->values[j]);
            else
                fputs(",,", stream);
    }
    fputc('\n', stream);
    return true;
}
