#include <glob.h>
#include <zlib.h>

#include "data/texts.h"
#include "support.h"

static const loaded_rows *load_text(const char *text, const char *const *settings) {
    write_text("t.csv", text);
    return load_rows("t.csv", settings);
}

static void expect_features(const loaded_rows *read, const double *expected, size_t count) {
    OK(read);
    ck_assert_uint_eq(read->rows * read->schema.features, count);
    for (size_t i = 0; i < count; i++)
        ck_assert_msg(isnan(expected[i]) ? isnan(read->features[i]) : read->features[i] == expected[i],
                      "value %zu is %g", i, read->features[i]);
}

static const double VALUES[] = {1.5, -2, 30, 4.25, NAN, 6000, 0.125, 8, 9};

static const char *const FORMS[] = {
    "a,b,c\n1.5,-2,30\n4.25,,6000\n0.125,8,9\n",
    "1.5,-2,30\n4.25,NaN,6e3\n0.125,8,9",
    "\uFEFFa,b,c\r\n1.5,-2,30\r\n4.25,NA,6000\r\n0.125,8,9\r\n",
    "\uFEFF1.5,-2,30\r4.25,?,6000\r0.125,8,9\r",
    "a;b;c\n1,5;-2;30\n4,25;;6.000\n0,125;8;9\n",
    "1,5;-2;30\n4,25;;6000\n0,125;8;9\n",
    "a a\tb, b\tc\n1.5\t-2\t30\n4.25\t\t6000\n0.125\t8\t9\n",
    "  a   b\tc\n 1.5  -2    30 \n4.25  nan 6000\n0.125 8 9\n",
    "1,5 -2 30\n4,25 NA 6000\n0,125 8 9\n",
    "a, b, c\n1.5, -2, 30\n4.25, , 6000\n0.125, 8, 9\n",
    "\"a\",\"b \"\"x\"\"\n,y\",\"c\"\n\"1.5\",\"-2\",\"30\"\n\"4.25\",\"\",\"6,000\"\n\" 0.125 \",8,9\n",
    "a,b,c\n\"1,5\",-2,30\n\"4,25\",,6000\n\"0,125\",8,9\n",
    "Sales report, 2024\n\na,b,c\n1.5,-2,30\n\n,,\n4.25,,6000\n  \n0.125,8,9\n\n\n",
    "Sales; by region;;\nExported;2024-01-02;\n;;\na;b;c\n1.5;-2;30\n4.25;;6000\n0.125;8;9\n",
    "Sales,,\n,,\n1.5,-2,30\n4.25,,6000\n0.125,8,9\n",
    "My own measurements\na b c\n1.5 -2 30\n4.25 NA 6000\n0.125 8 9\n",
    "sep=;\na;b;c\n1.5;-2;30\n4.25;;6000\n0.125;8;9\n",
    "a|b|c\n1.5|-2|30\n4.25||6000\n0.125|8|9\n",
    "0,1,2\n1.5,-2,30\n4.25,,6000\n0.125,8,9\n",
    "a\tb\tc\n5\t1.5\t-2\t30\n7\t4.25\tNA\t6000\n12\t0.125\t8\t9\n",
    "# a b c\n1.5 -2 30\n4.25 nan 6000\n0.125 8 9\n",
    "a,b,c\n1.5,-2,30,\n4.25,,6000,\n0.125,8,9,\n",
    ",a,b,c\n0,1.5,-2,30\n1,4.25,,6000\n2,0.125,8,9\n",
    ",0,1,2\n0,1.5,-2,30\n1,4.25,,6000\n2,0.125,8,9\n",
    "\"a\" \"b\" \"c\"\n\"1\" 1.5 -2 30\n\"2\" 4.25 NA 6000\n\"3\" 0.125 8 9\n",
};

TESTS(one_table_in_every_form_gives_the_same_values, AE_COUNT(FORMS)) {
    expect_features(load_text(FORMS[_i], NULL), VALUES, 9);
    gzFile file = gzopen("t.gz", "wb");
    ck_assert(gzputs(file, FORMS[_i]) > 0 && gzclose(file) == Z_OK);
    expect_features(load_rows("t.gz", SETTINGS("run.memory", "1K")), VALUES, 9);
}

static const char *const REFUSALS[][2] = {
    {"a;b\n1,234;2\n5;6\n", "t.csv:2: '1,234' in column 'a' is ambiguous"},
    {"a;b\n1.234;2\n5;6\n", "set data.decimal"},
    {"1,x,3\n4,5,6\n7,8,9\n", "t.csv:1: this line could be a header"},
    {"2019,2020,2021\n4,9,6\n7,1,9\n", "set data.header"},
    {"a,b\n1,5,2,5\n3,5,4,5\n", "decimal commas"},
    {"price\n1,5\n3,25\n", "decimal commas"},
    {"a,b\r\n1,2\r\n\r\n3,4x\r\n5,6\r\n", "t.csv:4: '4x' in column 'b' is not a number"},
    {"1,2\n3,oops\n5,6\n", "t.csv:2: 'oops' in column 1 (from 0)"},
    {"a,\"b\nb\"\n1,2\n3,-inf\n", "t.csv:4: '-inf' in column 'b\nb' is infinite"},
    {"a,b,c\n1,2,3\n4,5\n6,7,8\n", "t.csv:3: this line has 2 cells, and the table has 3"},
    {"1,2\n4,5,6\n7,8,9\n1,1,1\n", "t.csv:1: this line has 2 cells, and line 2 has 3"},
    {"#,1\n#,2\nb\n5\n", "t.csv:4: this line has 1 cell"},
    {"a,b\n1,2\n3,\"4\n5,6\n", "t.csv:3: a quote opens"},
    {"a,b,a\n1,2,3\n", "the column 'a' more than once"},
    {"a,caf\xE9\n1,2\n", "not UTF-8"},
    {"a,b\n1,caf\xE9\n2,caf\xE9\n", "t.csv:2:"},
    {"when,x\n2024-01-02,1\n2024-01-03,2\n", "data.ignore"},
    {"a,b,c\nx,1,2\ny,3,4\nTotal,4,6\n", "t.csv:4: 'Total' in column 'a' looks like a row of totals"},
    {"sample,400,410,420\ns1,0.1,0.2,0.35\ns2,0.2,0.1,0.4\n", "could be a header"},
    {",400,410,420\n0,0.1,0.2,0.35\n1,0.2,0.1,0.4\n", "could be a header"},
    {"0,1,2,3\n5,7,2,1\n1,3,4,4\n", "could be a header"},
    {"0,1\n0.5,0.88\n1.5,0.07\n", "could be a header"},
    {"0\n0.5\n1.5\n", "could be a header"},
    {"w,opts\n5.163,\"1,2\"\n8.081,\"2,3\"\n", "'5.163' in column 'w' is ambiguous"},
    {"time,temp\ns,degC\n1,2.5\n2,3.5\n4,1.5\n", "t.csv:2: 's' in column 'time'"},
    {"a,b\n", "no rows below line 1"},
    {"\n \n", "holds no rows"},
    {"a,b\nNA,NA\n", "is empty"},
};

TESTS(a_bad_or_ambiguous_table_is_refused_with_its_place_and_cause, AE_COUNT(REFUSALS)) {
    REFUSED(load_text(REFUSALS[_i][0], NULL), REFUSALS[_i][1]);
}

TEST(keys_settle_what_is_ambiguous) {
    expect_features(load_text("a;b\n1,234;2\n", SETTINGS("data.decimal", "comma")), (double[]){1.234, 2}, 2);
    expect_features(load_text("a;b\n1,234;2\n", SETTINGS("data.decimal", "point")), (double[]){1234, 2}, 2);
    expect_features(load_text("2019,2020\n4,9\n", SETTINGS("data.header", "yes")), (double[]){4, 9}, 2);
    expect_features(load_text("2019,2020\n4,9\n", SETTINGS("data.header", "no")),
                    (double[]){2019, 2020, 4, 9}, 4);
    expect_features(load_text("price\n1,5\n3,25\n", SETTINGS("data.separator", "semicolon")),
                    (double[]){1.5, 3.25}, 2);
}

TEST(odd_headers_give_their_names) {
    ck_assert_str_eq(load_text("# c b\n1.5 2\n0.5 1\n", NULL)->schema.columns[1].name, "b");
    ck_assert_str_eq(load_text("id,n,,\n1,4,1.5,2\n2,3,0.5,1\n", NULL)->schema.columns[1].name, "n");
    ck_assert_uint_eq(load_text("1,2,3\n5,1,9\n", NULL)->rows, 2);
}

TEST(a_later_file_may_differ_in_harmless_ways_but_not_hide_its_header) {
    write_text("later.csv", "2.0,\n1,\n");
    const loaded_rows *read =
        load_text("k,x\n1,5\n2,6\n", SETTINGS("data.categories", "k", "data.test", "later.csv"));
    OK(read);
    ck_assert(read->inputs.scaled[AE_TEST].statistics.unseen == 0 &&
              read->inputs.scaled[AE_TEST].statistics.gaps == 2);
    write_text("later.csv", "9,4\n1.5,2\n");
    API_OK(run_init("later.csv", SETTINGS("data.header", "yes")));
    API_OK(run_config("my.ini", "run", 0, NULL, SETTINGS("finetune.epochs", "1")));
    REFUSED(run_eval("run", "later.csv") == AE_OK, "has the model's column names");
}

TEST(utf16_and_an_endless_line_are_refused) {
    OK(ae_write_bytes("t.csv",
                      "\xFF\xFE"
                      "a\0,\0b\0",
                      8, &error));
    REFUSED(load_rows("t.csv", NULL), "UTF-16");
    char *line = memset(scratch(AE_MAX_WIDTH + 2, 1), ',', AE_MAX_WIDTH + 1);
    REFUSED(load_text(line, NULL), "too many cells");
}

static const char PEOPLE[] =
    "id,Size,colour,note,kind\n"
    "7,1,red,a,x\n8,2,Blue,b,x\n9,,RED,c,y\n10,4,,d,y\n11,5,None,e,x\n12,6,blue,f,x\n";

TEST(text_is_one_hot_and_columns_are_chosen_by_name_or_position) {
    const double expected[] = {1, 0,   0,   1,   2, 1, 0, 0, NAN, 0, 0, 1,
                               4, NAN, NAN, NAN, 5, 0, 1, 0, 6,   1, 0, 0};
    expect_features(load_text(PEOPLE, SETTINGS("data.id", "0", "data.ignore", "3-4")), expected, 24);
    const loaded_rows *read =
        load_text(PEOPLE, SETTINGS("data.id", "ID", "data.ignore", "\"note\"", "data.label", "-1"));
    expect_features(read, expected, 24);
    const ae_column *colour = &read->schema.columns[2];
    ae_phrase number;
    ck_assert_str_eq(ae_column_decode(colour, (double[]){0, 0.4, 0.1, 0.5}, &number), "red");
    ck_assert_str_eq(ae_column_decode(colour, read->features + 4, &number), "Blue");
    ck_assert_uint_eq(read->inputs.scaled[AE_TRAINING].statistics.gaps, 2);
    REFUSED(load_text(PEOPLE, SETTINGS("data.ignore", "notes")), "no column 'notes'");
    REFUSED(load_text(PEOPLE, SETTINGS("data.ignore", "5")), "from 0 to 4");
    REFUSED(load_text(PEOPLE, SETTINGS("data.ignore", "id", "data.id", "0")), "both as id and as ignored");
    REFUSED(load_text(PEOPLE, SETTINGS("data.ignore", "0-4")), "no columns left");
    expect_features(load_text("n\n01\n3+\n1\n", SETTINGS("data.categories", "n", "data.header", "yes")),
                    (double[]){1, 0, 0, 0, 0, 1, 0, 1, 0}, 9);
}

static const loaded_rows *load_later(const char *text) {
    write_text("later.csv", text);
    return load_text(PEOPLE, SETTINGS("data.ignore", "id, note, kind", "data.test", "later.csv"));
}

TEST(later_files_are_matched_by_name_or_else_by_position) {
    static const char *const LATER[] = {"extra,COLOUR,size\nz,red,3\nz,green,4\n", "3,red\n4,green\n5,red\n",
                                        "1,3,red,q,x\n2,4,green,r,x\n"};
    for (size_t i = 0; i < AE_COUNT(LATER); i++) {
        const loaded_rows *read = load_later(LATER[i]);
        double row[4];
        OK(read);
        ck_assert_uint_eq(ae_subset_row(read->inputs.scaled[AE_TEST].subset, 0, row), 0);
        ck_assert(row[0] == 3 && row[1] == 0 && row[3] == 1);
        ck_assert_uint_eq(ae_subset_row(read->inputs.scaled[AE_TEST].subset, 1, row), 1);
        ck_assert(row[0] == 4 && row[1] + row[2] + row[3] == 0);
    }
    REFUSED(load_later("Size,color\n1,red\n"), "later.csv lacks the column 'colour'");
    REFUSED(load_later("Size,colour,Size\n1,red,2\n"), "'Size' more than once");
    REFUSED(load_later("1,red,3\n1,red,4\n"), "has 3 columns, and the model takes 2, or 5");
}

TESTS(labels_come_from_a_file_with_or_without_a_header, 4) {
    static const char *const FILES[] = {"ankle boot\n7\n", "kind\nankle boot\n7\n",
                                        ",kind\n0,ankle boot\n1,7\n"};
    if (_i < 3)
        write_text("labels", FILES[_i]);
    else
        write_idx("labels", (ae_tensor){AE_U8, 1, {2}, NULL}, (double[]){3, 7});
    const loaded_rows *read = load_text("1,5\n9,2\n", SETTINGS("data.train_labels", "labels"));
    OK(read);
    const ae_view *labels = &read->inputs.label_views[AE_TRAINING];
    const size_t last = labels->data->columns - 1;
    const ae_phrase cells[] = {ae_view_cell(labels, 1, last), ae_view_cell(labels, 0, last)};
    ck_assert_str_eq(cells[0].text, "7");
    ck_assert_str_eq(cells[1].text, _i < 3 ? "ankle boot" : "3");
}

/* With so small a budget, the first round fills the cache and the second finds it. */
TESTS(identifiers_and_labels_are_kept_so_that_the_file_may_go, 2) {
    static const char *const CELLS[] = {"a,1", "x", "", "y", "c", ""};
    setenv("XDG_CACHE_HOME", "cache", true);
    write_text("t.csv", "id,n,note,kind\n\"a,1\",1,p,x\n,2,q,y\nc,4,r,\n");
    const char *memory = _i ? "1K" : "1G";
    for (int round = 0; round < 2; round++) {
        const loaded_rows *read = load_rows("t.csv", SETTINGS("data.id", "id", "data.label", "kind",
                                                              "data.ignore", "note", "run.memory", memory));
        OK(read);
        ae_texts texts = {.view = &read->inputs.views[AE_TRAINING]};
        ck_assert(!round || remove("t.csv") == 0);
        OK(ae_texts_add(&texts, 0, &error) && ae_texts_add(&texts, 3, &error));
        for (size_t i = 0; i < AE_COUNT(CELLS); i++)
            ck_assert_str_eq(ae_texts_next(&texts), CELLS[i]);
        ae_texts_clear(&texts);
    }
}

TEST(each_choice_of_text_columns_keeps_its_own_entry_in_the_cache) {
    setenv("XDG_CACHE_HOME", "cache", true);
    write_text("t.csv", "a,b,n\np,q,1\nr,s,2\n");
    for (size_t round = 0; round < 4; round++) {
        const size_t id = round % 2;
        const loaded_rows *read = load_rows(
            "t.csv", SETTINGS("data.id", id ? "b" : "a", "data.ignore", id ? "a" : "b", "run.memory", "1K"));
        OK(read);
        const ae_phrase cell = ae_view_cell(&read->inputs.views[AE_TRAINING], 1, id);
        ck_assert_str_eq(cell.text, id ? "s" : "r");
    }
    glob_t entries;
    ck_assert_int_eq(glob("cache/aetrain/data/*.table-*", 0, NULL, &entries), 0);
    ck_assert_uint_eq(entries.gl_pathc, 2);
    globfree(&entries);
}

TEST(a_table_that_changes_between_its_two_passes_is_refused) {
    static const char *const CHANGED[] = {"id,n\nlonger,1\nb,2\n", "id,n\na,1\n", "id,n\na,1\nb,2\n,3\n"};
    const ae_schema *schema = &load_text("id,n\na,1\nb,2\n", SETTINGS("data.id", "id"))->schema;
    ae_data *data;
    API_OK(ae_data_open(NULL, "t.csv", &data, &error));
    for (size_t i = 0; i < AE_COUNT(CHANGED); i++) {
        ae_view view;
        write_text("t.csv", CHANGED[i]);
        REFUSED(ae_view_open(&view, data, schema, NULL, &error), "changed while it was being read");
        ae_view_close(&view);
    }
    ae_data_destroy(data);
}
