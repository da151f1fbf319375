#include "config/config.h"

#include <unistd.h>

#include "support.h"

static ae_config *loaded[2];

static bool load(size_t slot, const char *text) {
    write_text("my.ini", text);
    ae_config_destroy(loaded[slot]);
    API_OK(ae_config_create(&loaded[slot], &error));
    return ae_config_load(loaded[slot], "my.ini", &error) == AE_OK;
}

static const char *as_text(size_t slot) {
    OK(ae_write_file("out.ini", ae_config_write, loaded[slot], &error));
    return read_text("out.ini");
}

static const char *const SPELLINGS[] = {
    "\xEF\xBB\xBF[data]\r\ntrain = a b.idx\r\n[pretrain.1]\r\nbatch_size = 7\r\n[network]\r\ncode = "
    "binary\r\n",
    "[data]\rtrain = a b.idx\r[pretrain.1]\rbatch_size = 7\r[network]\rcode = binary",
    "  [data]\n    train = a b.idx\n\n\t[pretrain.1]\n\t\tbatch_size\t=\t7\t\n  [network]\n   code=binary\n",
    "[data]\ntrain = \"a b.idx\" ; x\n[pretrain.1]\nbatch_size = '7'\n[network]\ncode = \"binary\"# x\n",
    "# top\n[data] # x\ntrain = a b.idx # x\n; x\n[pretrain.1] ; x\nbatch_size = 7;x\n[network]\ncode = "
    "binary#x\n",
    "[data]\n\u00a0train\u00a0=\u00a0a b.idx\n[pretrain.1]\nbatch_size = 7\n[network]\ncode = binary\n",
    "[DATA]\nTrain = a b.idx\n[ Pretrain.1 ]\nBatch-Size: 7\n[run]\n[Network]\nCODE = Binary\n",
};

TESTS(a_config_as_people_type_it_equals_a_clean_one, AE_COUNT(SPELLINGS)) {
    OK(load(0, "[data]\ntrain = a b.idx\n[pretrain.1]\nbatch_size = 7\n[network]\ncode = binary\n"));
    OK(load(1, SPELLINGS[_i]));
    MENTIONS(as_text(0), "[pretrain.1]\nbatch_size = 7\n");
    ck_assert_str_eq(as_text(0), as_text(1));
}

static const char *const MISTAKES[][2] = {
    {"[finetune]\n\nlerning_rate = 1",
     "my.ini:3: unknown key 'lerning_rate' in [finetune]; did you mean 'learning_rate'?"},
    {"[finetune]\nbatch = 1", "did you mean 'batch_size'?"},
    {"[data]\nseed = 1", "did you mean 'seed' in [run]?"},
    {"[run]\n[fintune]\n", "my.ini:2: unknown section [fintune]; did you mean [finetune]?"},
    {"[pretrain.x]\n", "[pretrain.N]"},
    {"[finetune.1]\n", "only [pretrain]"},
    {"[pretrain.32]\n", "limit of 32"},
    {"[run]\nseed = 1\n[data]\n[RUN]\nSeed = 1",
     "my.ini:5: 'Seed' in [RUN] is repeated; it was set on line 2"},
    {"seed = 1", "my.ini:1: a key belongs in a section"},
    {"[run] seed = 2", "a line to itself"},
    {"[run]\nmemory = 2 apples", "a size such as"},
    {"[data]\nimage_shape = 28x28x2", "height x width x 1 or 3"},
    {"[data]\nimage_shape = 9999x9999", "past the limit"},
    {"[run]\nseed 2", "my.ini:2: expected [section] or key = value"},
    {"[run\n", "my.ini:1: expected"},
    {"[run]\nseed =", "whole number"},
    {"[run]\nseed = 1.5", "whole number"},
    {"[run]\nseed = -1", "whole number"},
    {"[finetune]\nepochs = 10x", "not '10x'"},
    {"[finetune]\nlearning_rate = 0,003", "decimal point"},
    {"[finetune]\nlearning_rate = nan", "above 0"},
    {"[finetune]\nlearning_rate = 0", "above 0"},
    {"[pretrain]\nmomentum = 1", "below 1"},
    {"[finetune]\nmomentum = 0.99999999", "up to 0.999999"},
    {"[finetune]\nlr = 1", "did you mean 'learning_rate'?"},
    {"[network]\ncode = sigmoid", "did you mean 'logistic'?"},
    {"[finetune]\noptimizer = adamw", "did you mean 'adam'?"},
    {"[pretrain]\nmethod = dae", "did you mean 'autoencoder'?"},
    {"[finetune]\nnesterov = maybe", "yes or no"},
    {"[data]\nvalidation = 10%", "0.1"},
    {"[data]\ntrain = \"open", "does not end"},
    {"[network]\nlayers = 1,000, 30", "without one"},
    {"[network]\nlayers = 10, -3", "widths such as"},
    {"[network]\nlayers = 10, 0", "width of 0"},
    {"[network]\nlayers = 99999999999999999999999", "range is 1 to"},
};

TESTS(a_mistake_is_named_with_its_place, AE_COUNT(MISTAKES)) {
    REFUSED(load(0, MISTAKES[_i][0]), MISTAKES[_i][1]);
}

TEST(utf16_is_named_as_the_cause) {
    OK(load(0, ""));
    OK(ae_write_bytes("wide.ini", "\xFF\xFE[\0r\0", 6, &error));
    REFUSED(ae_config_load(loaded[0], "wide.ini", &error) == AE_OK, "UTF-16");
}

TEST(widths_take_the_usual_separators) {
    const char *const lists[] = {"50, 20, 3", "50 20 3", "50-20-3", "[50,20,3]", "50; 20; 3,"};
    for (size_t i = 0; i < AE_COUNT(lists); i++) {
        size_t widths[AE_MAX_DEPTH];
        ck_assert_uint_eq(ae_widths_parse(lists[i], widths, &error), 3);
        ck_assert(widths[0] == 50 && widths[1] == 20 && widths[2] == 3);
    }
}

TEST(a_long_path_survives_and_starts_from_the_config) {
    char name[1500] = "", text[2000], expected[PATH_MAX + 2000], here[PATH_MAX];
    memset(name, 'x', sizeof name - 1);
    snprintf(text, sizeof text, "[data]\ntrain = %s#1\n", name);
    OK(load(0, "") && ae_make_folder("sub", &error) && getcwd(here, sizeof here));
    write_text("sub/deep.ini", text);
    API_OK(ae_config_load(loaded[0], "sub/deep.ini", &error));
    API_OK(ae_config_set(loaded[0], "data.test", "t.idx", &error));
    snprintf(expected, sizeof expected, "%s/sub/%s#1", here, name);
    ck_assert_str_eq(ae_config_text(loaded[0], AE_KEY_TRAIN), expected);
    snprintf(expected, sizeof expected, "%s/t.idx", here);
    ck_assert_str_eq(ae_config_text(loaded[0], AE_KEY_TEST), expected);
}

/* Each is what goes before a long run, the byte that is repeated, and what follows. */
static const char *const LONG_LINES[][3] = {
    {"[data]\ntrain = /", "x", "\n[run]\nseed = 7\n"},
    {"[run]\n#", "x", "\nseed = 7\n"},
    {"[run]\nseed = 7 ;", "=", "\n"},
    {"[run] #", "x", "\nseed = 7\n"},
    {"[run]\nseed", " ", "= 7\n"},
    {"[run]\nseed =", "\t", "7\r\n"},
    {"[run]\nseed = 7", " ", "\n"},
    {"[run]\n", " ", "seed = 7\n"},
    {"[", " ", "run]\nseed = 7\n"},
    {"[run", " ", "]\nseed = 7\n"},
};

static const char *with_long_run(const char *const parts[3], size_t length, const char *last_lines) {
    static char text[1000];
    char *run = stpcpy(text, parts[0]);
    memset(run, *parts[1], length);
    stpcpy(stpcpy(run + length, parts[2]), last_lines);
    return text;
}

/* inih's buffer has 200 bytes, so these lengths pass its end twice. */
TESTS(a_line_of_any_length_is_read_and_so_is_the_next, AE_COUNT(LONG_LINES)) {
    for (size_t length = 1; length < 420; length += length % 200 > 20 && length % 200 < 160 ? 20 : 1) {
        OK(load(0, with_long_run(LONG_LINES[_i], length, "[finetune]\nepochs = 3")));
        ck_assert_uint_eq(ae_config_whole(loaded[0], AE_KEY_SEED), 7);
        ck_assert_uint_eq(ae_config_whole(loaded[0], AE_KEY_EPOCHS), 3);
        if (_i == 0)
            ck_assert_uint_eq(strlen(ae_config_text(loaded[0], AE_KEY_TRAIN)), 1 + length);
    }
}

TEST(a_name_of_any_length_is_unknown_on_its_own_line) {
    for (size_t length = 180; length < 220; length++) {
        REFUSED(load(0, with_long_run((const char *[]){"[run]\n", "x", " = 1\n"}, length, "seed = 1")),
                "my.ini:2: unknown key 'xxx");
        REFUSED(load(0, with_long_run((const char *[]){"[run]\n[", "x", "]\n"}, length, "seed = 1")),
                "my.ini:2: unknown section [xxx");
    }
}

TEST(a_written_config_reads_back_whatever_its_paths_hold) {
    const char *const paths[] = {"/a #b", "/a ;b", "/it's", "/\"q\"", "/both'\" x", "/space ", "/a=b:c"};
    for (size_t i = 0; i < AE_COUNT(paths); i++) {
        OK(load(0, ""));
        API_OK(ae_config_set(loaded[0], "data.train", paths[i], &error));
        OK(load(1, as_text(0)));
        ck_assert_str_eq(ae_config_text(loaded[1], AE_KEY_TRAIN), paths[i]);
    }
}

TEST(an_override_holds_for_its_layer_alone) {
    OK(load(0, "[pretrain.1]\nepochs = 3\n[pretrain]\nepochs = 7\n"));
    ck_assert_double_eq(ae_config_layer_value(loaded[0], AE_KEY_RBM_EPOCHS, 0)->number, 7);
    ck_assert_double_eq(ae_config_layer_value(loaded[0], AE_KEY_RBM_EPOCHS, 1)->number, 3);
}

TEST(a_key_set_by_hand_outranks_the_files_layer_sections) {
    OK(load(0, "[network]\nlayers = 5, 4, 3; 2 was worse\n[pretrain.0]\nepochs = 3\n[pretrain.2]\nbatch_size "
               "= 4\n"));
    ck_assert_str_eq(ae_config_text(loaded[0], AE_KEY_LAYERS), "5, 4, 3");
    API_OK(ae_config_set(loaded[0], "pretrain.1.epochs", "8", &error));
    API_OK(ae_config_set(loaded[0], "pretrain.epochs", "7", &error));
    API_OK(ae_config_set(loaded[0], "network.layers", "5, 4", &error));
    ck_assert_double_eq(ae_config_layer_value(loaded[0], AE_KEY_RBM_EPOCHS, 0)->number, 7);
    ck_assert_double_eq(ae_config_layer_value(loaded[0], AE_KEY_RBM_EPOCHS, 1)->number, 8);
    ck_assert_ptr_null(strstr(as_text(0), "[pretrain.2]"));
}

TEST(random_edits_give_a_config_or_an_error_that_names_the_file) {
    static const char PIECES[] = "[]=:;#\"' \n\r.-0e";
    for (uint64_t seed = 0; seed < 400; seed++) {
        char text[] = "[data]\ntrain = 'a'\n[pretrain.1]\nepochs = 3 ; x\n[network]\nlayers = 5, 2\n";
        const double *draws = random_values(seed, 6, 0, 1);
        for (size_t i = 0; i < 6; i += 2)
            text[(size_t)(draws[i] * (sizeof text - 1))] =
                PIECES[(size_t)(draws[i + 1] * (sizeof PIECES - 1))];
        if (!load(0, text))
            REFUSED(false, "my.ini");
    }
}

TEST(the_manual_has_every_key_as_the_table_has_it) {
    const char *manual = read_text(source_path("docs/config.md"));
    for (const ae_key_info *key = AE_KEYS; key < AE_KEYS + AE_KEY_COUNT; key++) {
        char row[512];
        snprintf(row, sizeof row, "| `%s.%s` | %s | %s | %s |\n", key->section, key->name, key->fallback,
                 ae_describe_range(key).text, key->help);
        ck_assert_msg(strstr(manual, row), "docs/config.md lacks the row\n%s", row);
    }
}

TEST(sizes_and_lists_of_columns_survive_being_written) {
    OK(load(0, "[run]\nmemory = 1.5 GB\n[data]\nignore = \"a, b #1\", c#d ; a comment\n"));
    OK(load(1, as_text(0)));
    ck_assert_double_eq(ae_config_number(loaded[1], AE_KEY_MEMORY), 0x3p29);
    ck_assert_str_eq(ae_config_text(loaded[1], AE_KEY_IGNORE), "\"a, b #1\", c#d");
}
