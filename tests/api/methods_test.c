/* The training methods that are not the defaults, from a config to a model. */
#include <unistd.h>

#include "support.h"

/* The rate is the default, which undoes that of crosses.ini. */
#define CG "finetune.optimizer", "cg", "finetune.learning_rate", "0.003"

static const char *const METHODS[][13] = {
    {CG, "finetune.batch_size", "300"},
    {"network.hidden", "relu", "pretrain.epochs", "0", "finetune.learning_rate", "0.01"},
    {"network.hidden", "tanh", "network.code", "tanh", "pretrain.epochs", "0", "finetune.learning_rate",
     "0.01"},
    {"network.hidden", "relu", "finetune.learning_rate", "0.01"},
    {"pretrain.method", "autoencoder", "pretrain.gaussian_noise", "0.1", "network.tied", "yes"},
    {"pretrain.method", "autoencoder", "network.hidden", "relu", "finetune.learning_rate", "0.01"},
    {"pretrain.method", "pcd", "pretrain.sparsity_target", "0.2", "finetune.flip", "both", "finetune.clip",
     "5"},
    {"finetune.dropout", "0.05", "finetune.mask_noise", "0.05", "device.engine", "clblast"},
};

TESTS(each_method_learns_crosses_better_than_pca_and_repeats_from_its_config, AE_COUNT(METHODS)) {
    API_OK(train_crosses("run", 0, NULL, METHODS[_i]));
    const double reported = ae_result_number(result, "test_error");
    ck_assert_double_lt(reported, 0.7 * ae_result_number(result, "pca_test_error"));
    API_OK(run_eval("run", "test.gz"));
    ck_assert_double_eq_tol(ae_result_number(result, "error"), reported, 1e-5);
    API_OK(run_config("run/config.ini", "again", 0, NULL, NULL));
    ck_assert(same_tensors("run", "again"));
}

/* With one batch, a search an epoch is steepest descent. */
TEST(conjugate_directions_beat_as_many_steepest_ones) {
    API_OK(train_crosses(
        "steepest", 0, NULL,
        SETTINGS(CG, "finetune.batch_size", "300", "finetune.epochs", "60", "finetune.line_searches", "1")));
    const double steepest = ae_result_number(result, "train_error");
    API_OK(train_crosses(
        "conjugate", 0, NULL,
        SETTINGS(CG, "finetune.batch_size", "300", "finetune.epochs", "1", "finetune.line_searches", "60")));
    ck_assert_double_lt(ae_result_number(result, "train_error"), steepest / 2);
}

TEST(a_sparsity_target_sets_the_mean_of_the_code) {
    API_OK(train_crosses("run", 0, NULL,
                         SETTINGS("network.layers", "30", "network.code", "logistic",
                                  "finetune.sparsity_target", "0.1", "finetune.sparsity_cost", "10")));
    API_OK(apply(ae_encode, "train.idx", NULL, NULL));
    const ae_array *codes = ae_result_array(result);
    double sum = 0;
    for (size_t i = 0; i < codes->rows * codes->columns; i++)
        sum += ((const float *)codes->values)[i];
    ck_assert_double_eq_tol(sum / (double)(codes->rows * codes->columns), 0.1, 0.03);
}

TEST(only_a_tied_model_can_be_fine_tuned_further_as_tied) {
    API_OK(train_crosses("tied", 0, NULL, SETTINGS("network.tied", "yes", "finetune.epochs", "2")));
    API_OK(train_crosses("free", 0, NULL, SETTINGS("network.start", "tied", "finetune.epochs", "2")));
    API_OK(train_crosses("more", 0, NULL, SETTINGS("network.start", "tied", "network.tied", "yes")));
    REFUSED(train_crosses("no", 0, NULL, SETTINGS("network.start", "free", "network.tied", "yes")) == AE_OK,
            "is not tied");
}

static const char *const CONFLICTS[][8] = {
    {"finetune.learning_rate needs finetune.optimizer = adam or sgd", "finetune.optimizer", "cg"},
    {"finetune.weight_decay needs", CG, "finetune.weight_decay", "0.1"},
    {"finetune.clip needs", CG, "finetune.clip", "1"},
    {"finetune.line_searches needs", "finetune.line_searches", "5"},
    {"finetune.beta2 needs", "finetune.optimizer", "sgd", "finetune.beta2", "0.9"},
    {"needs network.code = logistic", "finetune.sparsity_target", "0.1"},
    {"needs a finetune.sparsity_target", "finetune.sparsity_cost", "1"},
    {"finetune.dropout needs a layer", "network.layers", "5", "finetune.dropout", "0.5"},
    {"network.hidden needs a layer", "network.layers", "5", "network.hidden", "relu"},
    {"finetune.shift_share needs", "finetune.shift_share", "0.5"},
    {"network.tied needs a decoder", "network.tied", "yes", "network.classifier", "yes"},
    {"cross_entropy for a classifier", "finetune.loss", "squared_error", "network.classifier", "yes"},
    {"cannot have tanh units", "network.hidden", "tanh"},
    {"give [pretrain.1] another method", "pretrain.method", "pt"},
    {"run away on relu units", "pretrain.method", "pcd", "network.hidden", "relu"},
    {"past the limit of 200", "pretrain.0.method", "pt", "pretrain.gibbs_steps", "21"},
    {"pretrain.temperatures needs", "pretrain.temperatures", "4"},
    {"pretrain.mask_noise needs", "pretrain.0.method", "autoencoder", "pretrain.1.mask_noise", "0.1"},
    {"pretrain.gibbs_steps needs", "pretrain.method", "autoencoder", "pretrain.gibbs_steps", "2"},
    {"needs logistic hidden units", "pretrain.1.sparsity_target", "0.1"},
    {"data.patches needs", "data.patches", "3"},
};

TEST(a_setting_that_cannot_apply_is_refused_before_the_data_is_opened) {
    write_text("crosses.ini",
               "[data]\ntrain = absent\n[network]\nlayers = 40, 6\n[finetune]\nlearning_rate = 0.03\n");
    for (size_t i = 0; i < AE_COUNT(CONFLICTS); i++)
        REFUSED(train_crosses("run", 0, NULL, CONFLICTS[i] + 1) == AE_OK, CONFLICTS[i][0]);
    REFUSED(train_crosses("run", 0, NULL, CONFLICTS[0] + 1) == AE_OK, "crosses.ini:6: ");
    ck_assert_int_ne(access("run", F_OK), 0);
}

TEST(what_the_rows_cannot_take_is_refused_by_name) {
    REFUSED(train_crosses("run", 0, NULL, SETTINGS("finetune.shift", "6")) == AE_OK,
            "less than the pictures' height");
    REFUSED(train_crosses("run", 0, NULL, SETTINGS("data.patch", "7")) == AE_OK, "which are 6 by 6");
    REFUSED(train_crosses("run", 0, NULL, SETTINGS("pretrain.0.method", "pt", "network.hidden", "relu")) ==
                AE_OK,
            "RBM 0 has others");
    API_OK(train_crosses("first", 0, NULL, SETTINGS("data.scale", "standard", "finetune.epochs", "1")));
    REFUSED(train_crosses("run", 0, NULL, SETTINGS("network.start", "first", "finetune.shift", "1")) == AE_OK,
            "scaled alike");
    write_text("table.csv", "1,2\n3,4\n");
    REFUSED(train_crosses("run", 0, NULL,
                          SETTINGS("data.train", "table.csv", "data.test", "", "finetune.flip", "both")) ==
                AE_OK,
            "data.image_shape");
}

TEST(patches_are_windows_of_their_pictures_at_every_place) {
    enum { PICTURES = 2, HEIGHT = 4, WIDTH = 5, VALUES = HEIGHT * WIDTH * 3, EACH = 100, PATCH = 3 * 3 * 3 };
    double values[PICTURES * VALUES];
    bool seen[PICTURES * VALUES] = {false};
    size_t places = 0;
    for (size_t i = 0; i < AE_COUNT(values); i++)
        values[i] = (double)i;
    write_idx("big.idx", (ae_tensor){AE_I16, 4, {PICTURES, HEIGHT, WIDTH, 3}, NULL}, values);
    const loaded_rows *read = load_rows("big.idx", SETTINGS("data.patch", "3", "data.patches", "100"));
    OK(read);
    ck_assert(read->rows == (size_t)PICTURES * EACH && read->schema.image.width == 3 &&
              read->schema.image.channels == 3);
    for (size_t row = 0; row < read->rows; row++) {
        const size_t corner = (size_t)read->features[row * PATCH];
        ck_assert(corner / VALUES == row / EACH && corner / 3 % WIDTH <= WIDTH - 3 &&
                  corner % VALUES / 3 / WIDTH <= HEIGHT - 3);
        for (size_t j = 0; j < PATCH; j++)
            ck_assert_uint_eq((size_t)read->features[row * PATCH + j], corner + j / 9 * WIDTH * 3 + j % 9);
        places += !seen[corner];
        seen[corner] = true;
    }
    ck_assert_uint_eq(places, (size_t)PICTURES * 2 * 3);
    API_OK(train_crosses("run", 0, NULL, SETTINGS("data.patch", "4", "finetune.epochs", "1")));
    API_OK(run_config("run/config.ini", "again", 0, NULL, NULL));
    ck_assert(same_tensors("run", "again") && ae_result_number(result, "test_rows") == 310);
}
