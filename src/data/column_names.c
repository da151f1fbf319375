#include "data/column_names.h"

#include <string.h>

#include "base/memory.h"
#include "base/unicode.h"

static bool map_name(ae_name_map *map, const char *name, size_t position, ae_error *error) {
    const size_t known = map->names.count,
                 index = ae_string_table_intern(&map->names, name, strlen(name), error);
    if (index != AE_NO_STRING)
        map->positions[index] = index < known ? AE_NAME_REPEATED : (long long)position;
    return index != AE_NO_STRING;
}

bool ae_name_index_open(ae_name_index *index, const ae_data *data, const ae_schema *schema, ae_error *error) {
    *index = (ae_name_index){.data = data, .count = schema ? schema->count : data->columns};
    bool ok = (index->exact.positions = ae_alloc(index->count, sizeof(long long), error)) &&
              (index->folded.positions = ae_alloc(index->count, sizeof(long long), error));
    for (size_t i = 0; ok && i < index->count; i++) {
        const char *name = schema ? schema->columns[i].name : ae_data_name(data, i);
        if (!name)
            break;
        char *folded = ae_fold(name, error);
        ok = folded && map_name(&index->exact, name, i, error) && map_name(&index->folded, folded, i, error);
        free(folded);
    }
    return ok;
}

void ae_name_index_close(ae_name_index *index) {
    ae_string_table_clear(&index->exact.names);
    ae_string_table_clear(&index->folded.names);
    free(index->exact.positions);
    free(index->folded.positions);
}

static long long find_in(const ae_name_map *map, const char *name) {
    const size_t index = name ? ae_string_table_find(&map->names, name) : AE_NO_STRING;
    return index == AE_NO_STRING ? AE_NAME_ABSENT : map->positions[index];
}

long long ae_name_index_find(const ae_name_index *index, const char *name) {
    long long position = find_in(&index->exact, name);
    if (position == AE_NAME_ABSENT) {
        ae_error no_name;
        char *folded = ae_fold(name, &no_name);
        position = find_in(&index->folded, folded);
        free(folded);
    }
    return position;
}

bool ae_refuse_repeated_name(const ae_data *data, const char *name, ae_error *error) {
    if (data->names)
        return ae_fail(error, AE_BAD_INPUT, "%s has the column '%s' more than once; rename all but one",
                       data->path, name);
    return ae_fail(error, AE_BAD_INPUT,
                   "%s:%zu: the header has the column '%s' more than once; rename all but one", data->path,
                   data->table.dialect.header_line, name);
}

bool ae_name_index_find_range(const ae_name_index *index, const char *item, size_t *first, size_t *last,
                              ae_error *error) {
    const char *path = index->data->path;
    const long long count = (long long)index->count;
    long long from = ae_name_index_find(index, item), to = from;
    if (from == AE_NAME_REPEATED)
        return ae_refuse_repeated_name(index->data, item, error);
    if (from == AE_NAME_ABSENT) {
        char *end;
        from = to = strtoll(item, &end, 10);
        if (end > item && *end == '-' && end[1])
            to = strtoll(end + 1, &end, 10);
        if (*end || end == item)
            return ae_fail(error, AE_BAD_INPUT, "%s has no column '%s'%s", path, item,
                           index->exact.names.count ? "" : ": it has no header, so give positions, from 0");
        from += from < 0 ? count : 0;
        to += to < 0 ? count : 0;
    }
    *first = (size_t)from;
    *last = (size_t)to;
    return (from >= 0 && from <= to && to < count) ||
           ae_fail(error, AE_BAD_INPUT, "%s has no column %s: its positions run from 0 to %lld", path, item,
                   count - 1);
}
