/* What init makes of each kind of column, and of the same column in other spellings. */
#include <jansson.h>

#include "support.h"

enum { ROWS = 120 };

typedef void cell_writer(FILE *file, size_t row, double noise);

/* Two columns of readings near 50, and then the one under test. */
static void write_table(const char *name, cell_writer *write) {
    const double *noise = random_values(5, 3 * ROWS, 0, 1);
    FILE *file = fopen("t.csv", "w");
    fprintf(file, "a,b,%s\n", name);
    for (size_t row = 0; row < ROWS; row++, noise += 3) {
        fprintf(file, "%.2f,%.2f,", 45 + 10 * noise[0], 45 + 10 * noise[1]);
        write(file, row, noise[2]);
        fputc('\n', file);
    }
    fclose(file);
}

#define CELLS(name, ...)                                                                                     \
    static void name(FILE *file, size_t row, double noise) {                                                 \
        const int digit = (int)(10 * noise);                                                                 \
        (void)row, (void)digit;                                                                              \
        fprintf(file, __VA_ARGS__);                                                                          \
    }
#define PICK(...) (const char *[]){__VA_ARGS__}[digit % (int)AE_COUNT(((const char *[]){__VA_ARGS__}))]

CELLS(reading, "%.3f", noise)
CELLS(age, "%.0f", 18 + 60 * noise)
CELLS(one_or_two, "%d.0", 1 + digit % 2)
CELLS(rare_flag, "%d.0", row % 40 == 7)
CELLS(padded, "%s", PICK("01003", "02134", "60614"))
CELLS(postal, "%s", PICK("10115", "80331", "60614"))
CELLS(serial, "%06.0f", 1e5 * noise)
CELLS(seconds, "%zu", 1700000000 + 61 * row + (size_t)digit)
CELLS(shuffled_milliseconds, "%.0f", 1.6e12 + 1e10 * noise)
CELLS(nanoseconds, "%.9e", 1.7e18 + 1e12 * (double)row)
CELLS(elapsed, "%.2f", 0.25 * (double)row)
CELLS(day_number, "%.3f", 45000 + 100 * noise)
CELLS(compact_date, "2024%02d%02zu", 1 + digit, 1 + row % 28)
CELLS(iso_date, "2024-%02d-%02zu", 1 + digit, 1 + row % 28)
CELLS(dotted_date, "%02zu.%02d.2024", 1 + row % 28, 1 + digit)
CELLS(american_date, "%d/%zu/24", 1 + digit, 1 + row % 28)
CELLS(clock_time, "%d:%02zu", 8 + digit, row % 60)
CELLS(compact_time, "2023%02d%02zu%02d3000", 1 + digit, 1 + row % 28, 10 + digit)
CELLS(compact_month, "%zu%02d", 2015 + row % 8, 1 + digit)
CELLS(worded_month, "%s %zu", PICK("March", "Sept", "DEC"), 2015 + row % 8)
CELLS(slashed_month, "%02d/%zu", 1 + digit, 2015 + row % 8)
CELLS(quarter, "%zuQ%d", 2015 + row % 8, 1 + digit % 4)
CELLS(log_stamp, "[%02zu/Jan/2023:10:%02d:00 +0000]", 1 + row % 28, digit)
CELLS(ratio, "%s", PICK("16:9", "4:3"))
CELLS(band, "%s", PICK("1900-2000", "2000-3000"))
CELLS(sweep, "%zu", row % 30 * 5)
CELLS(floor_area, "%.0f sq ft", 500 + 30 * noise)
CELLS(two_powers, "%.2f %s", 50 * noise, PICK("mW", "MW"))
CELLS(network, "%s", PICK("3G", "4G", "5G"))
CELLS(year, "%d", 2010 + digit)
CELLS(sorted_price, "%.2f", (double)(row *row) + 3 * noise * (double)row)
CELLS(kilograms, "%.0f kg", 50 + 30 * noise)
CELLS(degrees, "%.1f°C", 30 * noise - 5)
CELLS(two_units, "%.1f %s", 50 + 30 * noise, PICK("kg", "lb"))
CELLS(ordinal, "%s", PICK("1st", "2nd", "3rd"))
CELLS(open_ended, "%s", PICK("0", "1", "2", "3+"))
CELLS(ticket, "%s%.0f", row % 4 ? "" : "A/", 1000 + 8000 * noise)

static const struct {
    const char *name;
    cell_writer *write;
    const char *kind, *remark;
} KINDS[] = {
    {"c", reading, "number", ""},
    {"c", age, "whole number", ""},
    {"sex", one_or_two, "category", ""},
    {"Anomaly", rare_flag, "label", "its name"},
    {"IS_FRAUD", rare_flag, "label", "its name"},
    {"temperature anomaly", reading, "number", ""},
    {"c", padded, "category", "zeros in front"},
    {"ZipCode", postal, "category", "codes"},
    {"c", serial, "identifier", "seldom repeat"},
    {"Customer ID", age, "identifier", "its name"},
    {"c", seconds, "time", "in seconds"},
    {"c", shuffled_milliseconds, "time", "in milliseconds"},
    {"c", nanoseconds, "time", "in nanoseconds"},
    {"c", elapsed, "time", "clock"},
    {"order date", day_number, "time", "day numbers"},
    {"c", compact_date, "time", "dates"},
    {"c", iso_date, "time", "dates"},
    {"c", dotted_date, "time", "dates"},
    {"c", american_date, "time", "dates"},
    {"c", clock_time, "time", "times"},
    {"c", compact_time, "time", "dates"},
    {"c", compact_month, "time", "dates"},
    {"c", worded_month, "time", "dates"},
    {"c", slashed_month, "time", "dates"},
    {"c", quarter, "time", "dates"},
    {"c", log_stamp, "time", "dates"},
    {"c", ratio, "category", ""},
    {"c", band, "category", ""},
    {"dose", sweep, "whole number", ""},
    {"lines_of_code", age, "whole number", ""},
    {"anomaly_flag", rare_flag, "label", ""},
    {"c", floor_area, "whole number", "sq ft"},
    {"c", two_powers, "ignored", "mixes the units"},
    {"c", network, "category", "may be a unit"},
    {"c", year, "time", "years"},
    {"years_employed", age, "whole number", ""},
    {"c", sorted_price, "number", ""},
    {"c", kilograms, "whole number", "kg"},
    {"c", degrees, "number", "°C"},
    {"c", two_units, "ignored", "mixes the units"},
    {"c", ordinal, "category", ""},
    {"c", open_ended, "category", "'3+'"},
    {"c", ticket, "ignored", "in line 2"},
};

/* Gives one entry of what the last init printed for the third column, as JSON. */
static const char *found(const char *key) {
    json_t *json = json_loads(ae_result_json(result), 0, NULL);
    char *text = scratch(1000, 1);
    json_dumpb(json_object_get(json_array_get(json_object_get(json, "kinds"), 2), key), text, 999,
               JSON_ENCODE_ANY);
    json_decref(json);
    return text;
}

static void expect_kind(const char *kind) {
    const char *quoted = found("kind");
    ck_assert_msg(strlen(quoted) == strlen(kind) + 2 && strstr(quoted, kind), "%s", ae_result_text(result));
}

static const loaded_rows *load_as_proposed(void) {
    ae_phrase list;
    snprintf(list.text, sizeof list.text, "%s", ae_config_text(make_config("my.ini", NULL), AE_KEY_MISSING));
    const loaded_rows *read = load_rows("t.csv", SETTINGS("data.missing", list.text));
    OK(read);
    return read;
}

TESTS(a_column_gets_its_kind_from_its_values_and_its_name, AE_COUNT(KINDS)) {
    write_table(KINDS[_i].name, KINDS[_i].write);
    API_OK(run_init("t.csv", NULL));
    expect_kind(KINDS[_i].kind);
    MENTIONS(found("remarks"), KINDS[_i].remark);
    ck_assert_ptr_null(strstr(read_text("my.ini"), "missing"));
}

TEST(keys_outrank_guesses_even_when_they_are_empty) {
    write_table("label", one_or_two);
    API_OK(run_init("t.csv", SETTINGS("data.label", "")));
    expect_kind("category");
    write_table("c", year);
    API_OK(run_init("t.csv", SETTINGS("data.numbers", "c")));
    expect_kind("whole number");
    API_OK(run_init("t.csv", SETTINGS("data.time", "")));
    expect_kind("whole number");
    write_table("c", iso_date);
    API_OK(run_init("t.csv", SETTINGS("data.time", "")));
    expect_kind("ignored");
}

static const char *marker;

static void with_marker(FILE *file, size_t row, double noise) {
    if (row % 10 == 3)
        fputs(marker, file);
    else
        fprintf(file, "%.1f", 20 + 30 * noise);
}

static const char *const MARKERS[] = {"-9999",       "-9999.0",    "999",           "-999.9", "-1",
                                      "9.96921e+36", "65535",      "-1e30",         "inf",    "1234567",
                                      "missing",     "n.d.",       "#DIV/0!",       "#WERT!", "-200",
                                      "-50",         "don't know", "-3.4028235e+38"};

TESTS(a_marker_in_any_spelling_becomes_a_gap, AE_COUNT(MARKERS)) {
    marker = MARKERS[_i];
    write_table("c", with_marker);
    API_OK(run_init("t.csv", NULL));
    expect_kind("number");
    ck_assert_str_eq(found("gaps"), "12");
    const loaded_rows *read = load_as_proposed();
    for (size_t row = 0; row < ROWS; row++)
        ck_assert(!isnan(read->features[3 * row + 2]) == (row % 10 != 3));
}

CELLS(often_zero, "%.0f", digit < 4 ? 0 : 5000 * noise * noise)
CELLS(top_coded, "%.0f", digit == 9 ? 99999 : 45000 * noise)
CELLS(prices, "%s", PICK("1", "2", "5", "10", "20", "50", "100", "500"))
CELLS(signs, "%s", PICK("-1", "0", "1", "2", "3", "4", "5", "6", "7", "9"))

CELLS(tags, "%s", PICK("9.99", "12.99", "15.99", "99.99", "999"))
CELLS(acidity, "%s", PICK("7.2", "7.3", "7.7"))
CELLS(uptime, "%s", PICK("99", "99.5", "99.9", "99.99"))
CELLS(motor, "%.0f", digit < 2 ? 0 : 1480 + 40 * noise)

TESTS(values_that_only_repeat_stay_values, 8) {
    write_table("c",
                (cell_writer *[]){often_zero, top_coded, prices, signs, tags, acidity, uptime, motor}[_i]);
    API_OK(run_init("t.csv", NULL));
    ck_assert_str_eq(found("gaps"), "0");
}

CELLS(slip, "%.1f%s", 20 + 30 * noise, row == 30 ? ".5.5" : "")
CELLS(survey, "%s", PICK("1", "2", "3", "4", "5", "98", "99"))
CELLS(country, "%s", PICK("NA", "ZA", "BW"))
CELLS(region, "%s", PICK("\"NA\"", "\"EMEA\"", "\"APAC\""))
CELLS(colour, "%s", PICK("NA", "\"red\"", "\"blue\""))
CELLS(job, "%s", PICK("?", "clerk", "nurse"))

TESTS(the_proposed_markers_are_those_that_the_cells_suggest, 6) {
    static const char *const LINES[] = {".5.5", "missing = c=99, c=98", "missing = c!=NA", "missing = c!=NA",
                                        "",     "missing = ?"};
    write_table("c", (cell_writer *[]){slip, survey, country, region, colour, job}[_i]);
    API_OK(run_init("t.csv", NULL));
    MENTIONS(read_text("my.ini"), LINES[_i]);
    ck_assert((load_as_proposed()->inputs.scaled[AE_TRAINING].statistics.gaps == 0) == (_i == 2 || _i == 3));
    API_OK(run_init("t.csv", SETTINGS("data.missing", "")));
    ck_assert_ptr_null(strstr(read_text("my.ini"), "missing"));
}

TEST(markers_are_added_and_removed_for_all_columns_or_for_one) {
    write_text("t.csv", "a,b,k\n-1,-1,NA\n7,2,x\n3.5,7.0,none\n1,4,x\n");
    const loaded_rows *read = load_rows("t.csv", SETTINGS("data.missing", "7, A=-1, b != 7, !na, 2=NONE"));
    OK(read);
    const double expected[] = {NAN, -1, 1, 0, NAN, 2, 0, 1, 3.5, 7, NAN, NAN, 1, 4, 0, 1};
    ck_assert_uint_eq(read->schema.features, 4);
    for (size_t i = 0; i < AE_COUNT(expected); i++)
        ck_assert_msg(isnan(expected[i]) ? isnan(read->features[i]) : read->features[i] == expected[i], "%zu",
                      i);
    REFUSED(load_rows("t.csv", SETTINGS("data.missing", "z=1")), "t.csv has no column 'z'");
    REFUSED(load_rows("t.csv", SETTINGS("data.missing", "a=")), "lacks its marker");
}

/* The pixels are bright in the middle and 0 at both ends, as a digit's are. */
TESTS(a_table_of_pixels_has_a_label_and_a_shape, 3) {
    enum { PIXELS = 784, PICTURES = 12 };
    const double *noise = random_values(2, PIXELS * PICTURES, 0, 255);
    FILE *file = fopen("t.csv", "w");
    for (size_t j = 0; _i == 0 && j <= PIXELS; j++)
        fprintf(file, j ? ",pixel%zu%s" : "label", j, j == PIXELS ? "\n" : "");
    for (size_t row = 0; row < PICTURES; row++) {
        if (_i < 2)
            fprintf(file, "%zu,", row * 7 % 10);
        for (size_t j = 0; j < PIXELS; j++)
            fprintf(file, "%s%.0f", j ? "," : "", j < 50 || j > 730 ? 0 : *noise++);
        fprintf(file, _i < 2 ? "\n" : ",%zu\n", row * 7 % 10);
    }
    fclose(file);
    API_OK(run_init("t.csv", NULL));
    const char *config = read_text("my.ini");
    MENTIONS(config, ((const char *[]){"label = label", "label = 0", "label = 784"})[_i]);
    MENTIONS(config, "image_shape = 28x28x1");
    MENTIONS(config, "scale = bytes");
}

TEST(the_rarest_of_many_categories_share_a_feature) {
    FILE *file = fopen("t.csv", "w");
    fputs("x,town\n", file);
    for (size_t row = 0; row < 900; row++)
        fprintf(file, "%zu.5,town %zu\n", row * 37 % 101, row < 600 ? row % 300 : row % 99);
    fclose(file);
    API_OK(run_init("t.csv", NULL));
    MENTIONS(read_text("my.ini"), "max_categories = 100");
    write_text("later.csv", "x,town\n1,Town 5\n1,town 250\n1,town 300\n");
    const loaded_rows *read = load_rows(
        "t.csv", SETTINGS("data.categories", "town", "data.max_categories", "100", "data.test", "later.csv"));
    OK(read);
    ae_column column = read->schema.columns[1];
    ck_assert(column.category_count == 100 && column.pooled_count == 201);
    double row[101];
    ae_phrase room;
    for (size_t i = 3; i-- > 0;) {
        ck_assert_uint_eq(ae_subset_row(read->inputs.scaled[AE_TEST].subset, i, row), i == 2);
        ck_assert_str_eq(ae_column_decode(&column, row, &room),
                         ((const char *[]){"town 5", "(other)", "(not seen in training)"})[i]);
    }
    row[100] = 2;
    ae_column_make_valid(&column, row + column.first_feature);
    ck_assert_str_eq(ae_column_decode(&column, row, &room), "town 5");
}

TEST(categories_and_names_match_in_any_case_and_unicode_form_and_codes_as_numbers) {
    write_text(
        "t.csv",
        "Straße,zip\nMalmö,01003\nMALMÖ,60614\nGenève,01003\nGenève,60614\nMalmö,60614\nGenève,60614\n");
    write_text("later.csv", "STRASSE,zip\nmalmo\u0308,1003\nGENE\u0300VE,60614.0\n");
    const loaded_rows *read =
        load_rows("t.csv", SETTINGS("data.categories", "zip", "data.test", "later.csv"));
    OK(read);
    ck_assert_uint_eq(read->schema.features, 4);
    double row[4];
    for (size_t i = 0; i < 2; i++) {
        ck_assert_uint_eq(ae_subset_row(read->inputs.scaled[AE_TEST].subset, i, row), 0);
        ck_assert(row[1 - i] == 1 && row[2 + i] == 1);
    }
}

TEST(a_later_quantity_must_have_the_columns_unit_or_none) {
    write_text("t.csv", "w;x\n52,5 kg;1\n61kg;2\n70 KG;5\n");
    write_text("later.csv", "w;x\n3;1\n115 lb;2\n");
    const loaded_rows *read = load_rows("t.csv", SETTINGS("data.numbers", "w"));
    OK(read);
    ck_assert(read->features[0] == 52.5 && read->features[2] == 61 && read->features[4] == 70);
    REFUSED(load_rows("t.csv", SETTINGS("data.numbers", "w", "data.test", "later.csv")),
            "later.csv:3: '115 lb' in column 'w' is in lb");
    write_text("t.csv", "w;x\n1,250 kg;1\n61 kg;2\n70 kg;5\n");
    REFUSED(load_rows("t.csv", SETTINGS("data.numbers", "w")), "is ambiguous");
}

TESTS(a_row_of_sums_is_refused_with_any_caption_or_none, 4) {
    static const char *const CAPTIONS[] = {"", "Summe", "All shops", ""};
    const double *values = random_values((uint64_t)_i, 3 * ROWS, -20, 90);
    double sums[3] = {0};
    for (size_t i = 0; i < 3 * ROWS; i++)
        sums[i % 3] += values[i];
    FILE *file = fopen("t.csv", "w");
    fputs("shop,a,b,c\n", file);
    for (size_t row = 0; row <= ROWS; row++) {
        const bool total = row == (_i == 3 ? 0 : ROWS);
        const double *cells = total ? sums : values + 3 * (row % ROWS);
        fprintf(file, "%s,%.1f,%.2f,%.0f\n", total ? CAPTIONS[_i] : "s", cells[0], cells[1], cells[2]);
    }
    fclose(file);
    REFUSED(load_rows("t.csv", NULL),
            _i == 3 ? "t.csv:2: this line looks like a row of totals" : "t.csv:122: this line");
}

TEST(dim_pictures_of_16_bits_are_stretched) {
    OK(ae_make_folder("scans", &error));
    write_text("scans/a.pgm", "P2 2 1 65535 100 4000");
    write_text("scans/b.pgm", "P2 2 1 65535 3000 50");
    API_OK(run_init("scans", NULL));
    MENTIONS(read_text("my.ini"), "scale = minmax");
}
