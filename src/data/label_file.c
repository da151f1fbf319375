#include "data/label_file.h"

#include "data/columns.h"

/* Whether a column of words has a header, and whether its empty lines are missing labels, show only in its
 * length. */
static bool fits(size_t count, size_t rows) {
    return count == rows || count == rows + 1;
}

/* Gives the number of lines that count, with any header. */
static bool count_lines(const ae_data *labels, size_t rows, size_t *count, ae_error *error) {
    const ae_table_profile *profile = labels->table.profile;
    const size_t lines = labels->columns == 1 ? profile->lines : labels->rows;
    *count = fits(labels->rows, rows) || !fits(lines, rows) ? labels->rows : lines;
    return lines == labels->rows || !fits(labels->rows, rows) || !fits(lines, rows) ||
           (profile->last_line == labels->rows &&
            (profile->first_cell_recurs || ae_cell_is_number(profile->first_row[0].text))) ||
           ae_fail(error, AE_BAD_INPUT,
                   "%s is ambiguous: either its first line is a header and its empty line a missing label, "
                   "or neither "
                   "is. Write NA for a missing label, or remove the empty line",
                   labels->path);
}

static bool match_row_count(ae_data **labels, const char *path, size_t rows, ae_read_options options,
                            ae_error *error) {
    size_t count;
    if (!count_lines(*labels, rows, &count, error))
        return false;
    const bool with_gaps = count != (*labels)->rows;
    if (count == rows + 1) {
        ae_data_free(*labels);
        options.header = AE_HEADER_YES;
        if (!(*labels = ae_data_read(path, options, error)))
            return false;
    }
    (*labels)->table.empty_lines_count = with_gaps;
    (*labels)->rows = with_gaps ? rows : (*labels)->rows;
    return true;
}

/* Anything but an index before the labels suggests an order of its own. */
static bool check_shape(const ae_data *labels, const ae_data *data, ae_error *error) {
    const bool pairs = labels->kind == AE_DATA_TABLE && labels->columns == 2;
    if (labels->rows != data->rows || (labels->columns != 1 && !pairs))
        return ae_fail(error, AE_BAD_INPUT,
                       "%s has %zu rows of %zu columns, and needs one label for each of the %zu rows of %s",
                       labels->path, labels->rows, labels->columns, data->rows, data->path);
    return !pairs || ae_is_index_column(labels, 0) ||
           labels->table.profile->columns[0].counted == labels->rows ||
           ae_fail(error, AE_BAD_INPUT,
                   "%s has two columns, and the first does not count the rows. Labels are matched by their "
                   "order alone: "
                   "put them in the order of %s, and leave the other column out",
                   labels->path, data->path);
}

ae_data *ae_labels_read(const char *path, const ae_data *data, ae_error *error) {
    const ae_read_options options = {.header = AE_HEADER_NO,
                                     .decimal = AE_DECIMAL_POINT,
                                     .encoding = data->table.encoding,
                                     .budget = data->budget,
                                     .spaces_are_text = true};
    ae_data *labels = ae_data_read(path, options, error);
    if (labels &&
        (labels->kind != AE_DATA_TABLE || match_row_count(&labels, path, data->rows, options, error)) &&
        check_shape(labels, data, error))
        return labels;
    ae_data_free(labels);
    return NULL;
}
