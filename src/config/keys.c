#include "config/keys.h"

#include <string.h>

#include "spec/limits.h"
#include "spec/losses.h"
#include "spec/units.h"

#define EPOCHS .low = 0, .high = 1e6
#define BATCH .low = 1, .high = AE_MAX_BATCH
#define RATE .low = 0, .above_low = true, .high = 1e6
#define SHARE .low = 0, .high = 1, .below_high = true

_Static_assert((int)AE_UNITS_COUNT < AE_MOST_CHOICES && (int)AE_LOSS_COUNT + 1 < AE_MOST_CHOICES,
               "the lists must fit");

static ae_choices list_units(bool of_code) {
    ae_choices list = {0};
    for (size_t i = 0, count = 0; i < AE_UNITS_COUNT; i++)
        if (of_code ? AE_UNITS[i].for_code : AE_UNITS[i].for_hidden)
            list.names[count++] = AE_UNITS[i].name;
    return list;
}

static ae_choices list_hidden_units(void) {
    return list_units(false);
}

static ae_choices list_code_units(void) {
    return list_units(true);
}

static ae_choices list_losses(void) {
    ae_choices list = {{"auto"}};
    for (size_t i = 0; i < AE_LOSS_COUNT; i++)
        list.names[1 + i] = AE_LOSSES[i].name;
    return list;
}

const ae_key_info AE_KEYS[AE_KEY_COUNT] = {
    [AE_KEY_TRAIN] = {"data", "train", AE_VALUE_PATH, "", .help = "The training rows. Required."},
    [AE_KEY_TEST] = {"data", "test", AE_VALUE_PATH, "",
                     .help = "Rows that are only measured, never learnt from."},
    [AE_KEY_VALIDATION] = {"data", "validation", AE_VALUE_SHARE_OR_PATH, "0",
                           "A share of the training rows to hold out, or a file.", SHARE},
    [AE_KEY_SPLIT] = {"data", "split", AE_VALUE_CHOICE, "auto",
                      "Which rows that share takes. distinct is random, and keeps copies of a row together. "
                      "auto is last with a window, and else random.",
                      .choices = {"auto", "random", "distinct", "last"}},
    [AE_KEY_SCALE] =
        {"data", "scale", AE_VALUE_CHOICE, "auto",
         "auto leaves data within [0, 1] as it is, divides pixels by 255, and standardises the "
         "rest. robust standardises despite outliers, and takes logs where they help. centre and maxabs only "
         "subtract the mean, or divide by the largest size. The last three are for counts.",
         .choices = {"auto", "bytes", "minmax", "standard", "none", "robust", "centre", "maxabs", "log1p",
                     "totals", "tfidf"}},
    [AE_KEY_ID] = {"data", "id", AE_VALUE_COLUMNS, "",
                   .help = "Columns that identify a row. They are not learnt."},
    [AE_KEY_LABEL] = {"data", "label", AE_VALUE_COLUMNS, "",
                      .help = "The column of labels. It is not learnt."},
    [AE_KEY_BATCH] = {"data", "batch", AE_VALUE_COLUMNS, "",
                      .help =
                          "A column that only the decoder is told in training, so that codes leave it out."},
    [AE_KEY_TIME] = {"data", "time", AE_VALUE_COLUMNS, "",
                     .help = "The column of times. It is not learnt, and is copied to outputs."},
    [AE_KEY_WINDOW] = {"data", "window", AE_VALUE_INTEGER, "1",
                       "How many consecutive rows of a series make one input.", .low = 1,
                       .high = AE_MAX_WINDOW},
    [AE_KEY_NUMBERS] =
        {"data", "numbers", AE_VALUE_COLUMNS, "",
         .help = "Columns to learn as numbers, even if they have a unit or look like years or codes."},
    [AE_KEY_MAX_CATEGORIES] =
        {"data", "max_categories", AE_VALUE_INTEGER, "0",
         "The most features for one column, whose rarest values share the last; or 0 for no such limit.",
         .low = 0, .high = AE_MAX_CATEGORIES},
    [AE_KEY_MISSING] = {"data", "missing", AE_VALUE_CELLS, "",
                        .help = "Cells that are gaps, besides the usual ones. `age=999` holds for one "
                                "column, and `!NA` or `country!=NA` makes a value of a gap."},
    [AE_KEY_ENCODING] = {"data", "encoding", AE_VALUE_TEXT, "auto",
                         .help = "The encoding of tables, as iconv names it. auto is UTF-8, or that of a "
                                 "model's training table."},
    [AE_KEY_IGNORE] = {"data", "ignore", AE_VALUE_COLUMNS, "", .help = "Columns to leave out."},
    [AE_KEY_CATEGORIES] = {"data", "categories", AE_VALUE_COLUMNS, "",
                           .help = "Columns to encode one-hot, besides text with few values."},
    [AE_KEY_TRAIN_LABELS] = {"data", "train_labels", AE_VALUE_PATH, "",
                             .help = "A label for each training row."},
    [AE_KEY_VALIDATION_LABELS] = {"data", "validation_labels", AE_VALUE_PATH, "",
                                  .help = "A label for each row of a validation file."},
    [AE_KEY_TEST_LABELS] = {"data", "test_labels", AE_VALUE_PATH, "", .help = "A label for each test row."},
    [AE_KEY_TRAIN_BATCHES] = {"data", "train_batches", AE_VALUE_PATH, "",
                              .help = "A file with a batch for each training row, in place of data.batch."},
    [AE_KEY_HEADER] = {"data", "header", AE_VALUE_CHOICE, "auto", "Whether tables have a line of names.",
                       .choices = {"auto", "yes", "no"}},
    [AE_KEY_SEPARATOR] = {"data", "separator", AE_VALUE_CHOICE, "auto", "What lies between a table's cells.",
                          .choices = {"auto", "comma", "semicolon", "tab", "pipe", "spaces"}},
    [AE_KEY_DECIMAL] = {"data", "decimal", AE_VALUE_CHOICE, "auto", "A table's decimal mark.",
                        .choices = {"auto", "point", "comma"}},
    [AE_KEY_TRANSPOSE] = {"data", "transpose", AE_VALUE_SWITCH, "no",
                          .help = "The columns of a matrix are the rows, as in 10x's files."},
    [AE_KEY_TENSOR] = {"data", "tensor", AE_VALUE_TEXT, "auto",
                       .help =
                           "Which tensor of a safetensors file holds the rows. auto needs there to be one."},
    [AE_KEY_IMAGE_SHAPE] = {"data", "image_shape", AE_VALUE_SHAPE, "auto",
                            .help = "What pictures are resized to, or how other rows are drawn."},
    [AE_KEY_PATCH] = {"data", "patch", AE_VALUE_INTEGER, "0",
                      "The side of square patches to learn in place of whole pictures, or 0.", .low = 0,
                      .high = 1024},
    [AE_KEY_PATCHES] = {"data", "patches", AE_VALUE_INTEGER, "10",
                        "How many are cut from each picture, at random.", .low = 1, .high = 1e7},

    [AE_KEY_LAYERS] = {"network", "layers", AE_VALUE_WIDTHS, "",
                       "The encoder's widths, ending with the code's. The decoder mirrors them. Required.",
                       .low = 1, .high = AE_MAX_WIDTH},
    [AE_KEY_HIDDEN] = {"network", "hidden", AE_VALUE_CHOICE, "logistic",
                       "The units of all layers but the code and the output.",
                       .list_choices = list_hidden_units},
    [AE_KEY_CODE] =
        {"network", "code", AE_VALUE_CHOICE, "linear",
         "The code's units. Binary ones are logistic, rounded at 0.5. topk keeps the largest few.",
         .list_choices = list_code_units},
    [AE_KEY_ACTIVE] = {"network", "active", AE_VALUE_INTEGER, "32",
                       "How many units of a topk code may be above 0.", .low = 1, .high = AE_MAX_ACTIVE},
    [AE_KEY_INPUT] = {"network", "input", AE_VALUE_CHOICE, "auto",
                      "The units that model the data. auto takes logistic if scaled rows lie within [0, 1], "
                      "and else gaussian. softmax is for categories, and the last two for counts.",
                      .choices = {"auto", "logistic", "gaussian", "softmax", "multinomial",
                                  "negative_binomial"}},
    [AE_KEY_VARIANCE] = {"network", "variance", AE_VALUE_CHOICE, "fixed",
                         "Of the Gaussian visible units of a lone RBM: 1, or learnt for each.",
                         .choices = {"fixed", "learnt"}},
    [AE_KEY_TIED] = {"network", "tied", AE_VALUE_SWITCH, "no",
                     .help = "Keep the decoder's weights the encoder's, transposed."},
    [AE_KEY_SHORTCUT] = {"network", "shortcut", AE_VALUE_CHOICE, "no",
                         "Add a linear path past the hidden layers, so that fine-tuning starts from PCA. "
                         "auto adds it if the network can have one.",
                         .choices = {"no", "yes", "auto"}},
    [AE_KEY_BIASES] =
        {"network", "biases", AE_VALUE_CHOICE, "data",
         "Where output and visible biases start: at the data's means, or at zero as in the paper.",
         .choices = {"data", "zero"}},
    [AE_KEY_MASKED] = {"network", "masked", AE_VALUE_SWITCH, "no",
                       .help = "Also train masked networks, which give a table better anomaly scores and "
                               "fillings. A classifier gets none."},
    [AE_KEY_CLASSIFIER] = {"network", "classifier", AE_VALUE_SWITCH, "no",
                           .help =
                               "Put a softmax layer in place of the decoder, and fine-tune on the labels."},
    [AE_KEY_START] = {"network", "start", AE_VALUE_PATH, "",
                      .help =
                          "A model or run to fine-tune further. Its columns, scaling and layers are kept."},

    [AE_KEY_MEMBERS] = {"masked", "members", AE_VALUE_INTEGER, "auto",
                        "How many networks. auto is 5, or 1 from 50,000 rows on.", .low = 1,
                        .high = AE_MAX_MEMBERS},
    [AE_KEY_MASKED_UNITS] = {"masked", "units", AE_VALUE_INTEGER, "auto",
                             "In each of the two hidden layers. auto is 64; 96 with categories or a window; "
                             "or 128 for a lone member.",
                             .low = 1, .high = 4096},
    [AE_KEY_RAMPS] =
        {"masked", "ramps", AE_VALUE_INTEGER, "auto",
         "The most pieces into which a number's range is cut for the input. auto gives fewer to wide tables.",
         .low = 1, .high = AE_MAX_RAMPS},
    [AE_KEY_MASKED_EPOCHS] = {"masked", "epochs", AE_VALUE_INTEGER, "auto",
                              "Passes over the rows. auto goes by the size of the table.", .low = 1,
                              .high = 1e6},
    [AE_KEY_MASKED_BATCH_SIZE] = {"masked", "batch_size", AE_VALUE_INTEGER, "auto",
                                  "Rows in a step. auto is about 64, or 256 from 50,000 rows on.", BATCH},
    [AE_KEY_MASKED_LEARNING_RATE] = {"masked", "learning_rate", AE_VALUE_REAL, "0.006",
                                     "AdamW's rate at its peak.", RATE},
    [AE_KEY_RBM_METHOD] = {"pretrain", "method", AE_VALUE_CHOICE, "cd",
                           "An RBM by contrastive divergence, persistent chains or parallel tempering; or a "
                           "denoising autoencoder.",
                           .choices = {"cd", "pcd", "pt", "autoencoder"}},
    [AE_KEY_RBM_EPOCHS] = {"pretrain", "epochs", AE_VALUE_INTEGER, "10",
                           "Passes over the rows for each layer. 0 leaves random weights.", EPOCHS},
    [AE_KEY_RBM_KEEP] =
        {"pretrain", "keep", AE_VALUE_CHOICE, "last",
         "Which epoch of an RBM to keep. best goes by the pseudo-likelihood of the validation rows.",
         .choices = {"last", "best"}},
    [AE_KEY_RBM_BATCH_SIZE] = {"pretrain", "batch_size", AE_VALUE_INTEGER, "100", "Rows in a step.", BATCH},
    [AE_KEY_RBM_LEARNING_RATE] = {"pretrain", "learning_rate", AE_VALUE_REAL, "auto",
                                  "auto is 0.1 for cd and 0.03 for pcd and pt, a tenth of that with relu "
                                  "units, and 0.001 with linear or Gaussian units or for an autoencoder.",
                                  RATE},
    [AE_KEY_RBM_DECAY] = {"pretrain", "decay", AE_VALUE_CHOICE, "auto",
                          "How the rate falls towards 0. auto is linear for pcd and pt, and else none.",
                          .choices = {"linear", "cosine", "none", "auto"}},
    [AE_KEY_RBM_GIBBS_STEPS] = {"pretrain", "gibbs_steps", AE_VALUE_INTEGER, "1",
                                "For each batch: the k of CD-k.", .low = 1, .high = 1000},
    [AE_KEY_RBM_TEMPERATURES] = {"pretrain", "temperatures", AE_VALUE_INTEGER, "10",
                                 "Of parallel tempering. Times gibbs_steps, at most 200.", .low = 2,
                                 .high = AE_MAX_TEMPERATURES},
    [AE_KEY_RBM_MOMENTUM] = {"pretrain", "momentum", AE_VALUE_REAL, "auto",
                             "Momentum after the initial epochs. auto is 0.5 for pcd and pt, and else 0.9.",
                             SHARE},
    [AE_KEY_RBM_INITIAL_MOMENTUM] = {"pretrain", "initial_momentum", AE_VALUE_REAL, "0.5",
                                     "Momentum in the initial epochs.", SHARE},
    [AE_KEY_RBM_INITIAL_EPOCHS] = {"pretrain", "initial_epochs", AE_VALUE_INTEGER, "5",
                                   "Epochs that use the initial momentum.", EPOCHS},
    [AE_KEY_RBM_WEIGHT_COST] = {"pretrain", "weight_cost", AE_VALUE_REAL, "0.0002",
                                "This times a weight joins its gradient.", .low = 0, .high = 1},
    [AE_KEY_RBM_WEIGHT_SPREAD] = {"pretrain", "weight_spread", AE_VALUE_REAL, "0.1",
                                  "The standard deviation of an RBM's first weights.", .low = 0,
                                  .above_low = true, .high = 10},
    [AE_KEY_RBM_MASK_NOISE] = {"pretrain", "mask_noise", AE_VALUE_REAL, "0",
                               "The chance that an input is set to 0, for an autoencoder.", SHARE},
    [AE_KEY_RBM_GAUSSIAN_NOISE] = {"pretrain", "gaussian_noise", AE_VALUE_REAL, "0",
                                   "The standard deviation of noise in the scaled input, for an autoencoder.",
                                   .low = 0, .high = 100},
    [AE_KEY_RBM_SPARSITY_TARGET] = {"pretrain", "sparsity_target", AE_VALUE_REAL, "0",
                                    "The mean that logistic hidden units should have, or 0 for any.", SHARE},
    [AE_KEY_RBM_SPARSITY_COST] = {"pretrain", "sparsity_cost", AE_VALUE_REAL, "3",
                                  "The weight of that target in the loss.", RATE},

    [AE_KEY_OPTIMIZER] = {"finetune", "optimizer", AE_VALUE_CHOICE, "adam",
                          "adam is AdamW, and cg is conjugate gradient.", .choices = {"adam", "sgd", "cg"}},
    [AE_KEY_LOSS] =
        {"finetune", "loss", AE_VALUE_CHOICE, "auto",
         "auto takes cross_entropy for logistic and softmax input units, and for counts their own.",
         .list_choices = list_losses},
    [AE_KEY_EPOCHS] = {"finetune", "epochs", AE_VALUE_INTEGER, "20",
                       "Passes over the rows. 0 skips the stage.", EPOCHS},
    [AE_KEY_PATIENCE] = {"finetune", "patience", AE_VALUE_INTEGER, "0",
                         "Stop after this many epochs without a lower validation error. 0 never stops early.",
                         EPOCHS},
    [AE_KEY_TEST_EVERY] =
        {"finetune", "test_every", AE_VALUE_INTEGER, "1",
         "Measure the test rows once in this many epochs, and after the last. The model is the same.", BATCH},
    [AE_KEY_BATCH_SIZE] = {"finetune", "batch_size", AE_VALUE_INTEGER, "100", "Rows in a step.", BATCH},
    [AE_KEY_LEARNING_RATE] = {"finetune", "learning_rate", AE_VALUE_REAL, "0.003", "The rate at its peak.",
                              RATE},
    [AE_KEY_WARMUP] = {"finetune", "warmup", AE_VALUE_REAL, "0.05",
                       "The share of the steps over which the rate rises to its peak.", SHARE},
    [AE_KEY_DECAY] = {"finetune", "decay", AE_VALUE_CHOICE, "linear", "How the rate then falls towards 0.",
                      .choices = {"linear", "cosine", "none"}},
    [AE_KEY_WEIGHT_DECAY] =
        {"finetune", "weight_decay", AE_VALUE_REAL, "auto",
         "For weights, not biases. auto is 0.03 for adam, and 0 for sgd, where it joins the "
         "gradient.",
         .low = 0, .high = 10},
    [AE_KEY_MOMENTUM] = {"finetune", "momentum", AE_VALUE_REAL, "0.9", "SGD's momentum, or Adam's beta1.",
                         .low = 0, .high = 0.999999},
    [AE_KEY_NESTEROV] = {"finetune", "nesterov", AE_VALUE_SWITCH, "no",
                         .help = "Nesterov's momentum, for sgd."},
    [AE_KEY_BETA2] = {"finetune", "beta2", AE_VALUE_REAL, "0.999", "The decay of Adam's second moment.",
                      .low = 0, .high = 0.999999},
    [AE_KEY_EPSILON] = {"finetune", "epsilon", AE_VALUE_REAL, "1e-8", "Added to Adam's denominator.",
                        .low = 1e-18, .high = 1},
    [AE_KEY_LINE_SEARCHES] = {"finetune", "line_searches", AE_VALUE_INTEGER, "3", "Of cg, for each batch.",
                              .low = 1, .high = 1000},
    [AE_KEY_CLIP] = {"finetune", "clip", AE_VALUE_REAL, "0",
                     "The longest that a batch's mean gradient may be, or 0 for any length.", .low = 0,
                     .high = 1e9},
    [AE_KEY_MASK_NOISE] = {"finetune", "mask_noise", AE_VALUE_REAL, "0",
                           "The chance that an input is set to 0.", SHARE},
    [AE_KEY_GAUSSIAN_NOISE] = {"finetune", "gaussian_noise", AE_VALUE_REAL, "0",
                               "The standard deviation of noise in the scaled input.", .low = 0, .high = 100},
    [AE_KEY_DROPOUT] = {"finetune", "dropout", AE_VALUE_REAL, "0",
                        "The chance that a hidden unit is left out of a row.", .low = 0, .high = 0.99},
    [AE_KEY_SPARSITY_TARGET] = {"finetune", "sparsity_target", AE_VALUE_REAL, "0",
                                "The mean that a logistic code's units should have, or 0 for any.", SHARE},
    [AE_KEY_SPARSITY_COST] = {"finetune", "sparsity_cost", AE_VALUE_REAL, "3",
                              "The weight of that target in the loss.", RATE},
    [AE_KEY_REVIVAL] =
        {"finetune", "revival", AE_VALUE_REAL, "0.01",
         "What the bias of a dead topk unit gains at each step, in deviations of the scaled data.", .low = 0,
         .high = 1},
    [AE_KEY_SHIFT] = {"finetune", "shift", AE_VALUE_INTEGER, "0",
                      "The most pixels by which a picture is moved each way.", .low = 0, .high = 1024},
    [AE_KEY_SHIFT_SHARE] = {"finetune", "shift_share", AE_VALUE_REAL, "1",
                            "The share of the pictures that is shifted.", .low = 0, .high = 1},
    [AE_KEY_FLIP] = {"finetune", "flip", AE_VALUE_CHOICE, "none",
                     "Each flip is made on half of the pictures.",
                     .choices = {"none", "horizontal", "vertical", "both"}},

    [AE_KEY_SELECT] = {"device", "select", AE_VALUE_TEXT, "auto",
                       .help = "auto, cpu, gpu, an index from `aetrain devices`, or part of a name. auto "
                               "prefers a GPU."},
    [AE_KEY_ENGINE] = {"device", "engine", AE_VALUE_CHOICE, "auto",
                       "auto takes fused where the device has it.", .choices = {"auto", "clblast", "fused"}},
    [AE_KEY_PRECISION] = {"device", "precision", AE_VALUE_CHOICE, "fp32",
                          "Of the operands of training products. fastest takes bf16 where that is faster.",
                          .choices = {"fp32", "tf32", "bf16", "fastest"}},
    [AE_KEY_PROFILE] = {"device", "profile", AE_VALUE_SWITCH, "no",
                        .help = "Report queue and run time for each kernel."},

    [AE_KEY_SEED] = {"run", "seed", AE_VALUE_INTEGER, "1", "Decides every random number.", .low = 0,
                     .high = 9007199254740991.0},
    [AE_KEY_CHECKPOINT_SECONDS] = {"run", "checkpoint_seconds", AE_VALUE_REAL, "60",
                                   "The time between checkpoints.", .low = 0, .high = 1e9},
    [AE_KEY_MEMORY] = {"run", "memory", AE_VALUE_BYTES, "auto",
                       "The most data to hold at once. auto is half the memory of the host or the device.",
                       .low = 1 << 10, .high = 1e18},

    [AE_KEY_REFINE] = {"apply", "refine", AE_VALUE_SWITCH, "no",
                       .help = "Fit each code to the decoder, as `--refine` does."},
    [AE_KEY_REFINE_STEPS] = {"apply", "refine_steps", AE_VALUE_INTEGER, "15", "Of refining and of imputing.",
                             .low = 0, .high = 1000},
    [AE_KEY_PACKED] = {"apply", "packed", AE_VALUE_SWITCH, "no",
                       .help = "Write binary codes eight to a byte, as `--packed` does."},
    [AE_KEY_QUANTILE] = {"apply", "quantile", AE_VALUE_REAL, "0.99",
                         "The share of usual rows that are no anomalies; `--quantile`.", .low = 0, .high = 1},
    [AE_KEY_THRESHOLD] =
        {"apply", "threshold", AE_VALUE_REAL, "auto",
         "The score above which a row is an anomaly; `--threshold`. auto goes by the quantile.", .low = -1e30,
         .high = 1e30},
    [AE_KEY_LABELS] = {"apply", "labels", AE_VALUE_PATH, "",
                       .help =
                           "A label for each row that is scored, classified, indexed or sought; `--labels`."},
    [AE_KEY_ANOMALOUS] = {"apply", "anomalous", AE_VALUE_TEXT, "auto",
                          .help = "The label that marks anomalies, for the ROC AUC; `--anomalous`."},
    [AE_KEY_REPORT] = {"apply", "report", AE_VALUE_PATH, "",
                       .help = "A page that shows the scores; `--report`."},
    [AE_KEY_DETAILS] =
        {"apply", "details", AE_VALUE_SWITCH, "no",
         .help =
             "In C, add scores, flags and shares to ae_score's array, and what was filled to ae_impute's."},
    [AE_KEY_DRAWS] = {"apply", "draws", AE_VALUE_INTEGER, "0",
                      "How many sampled fillings to write, or 0 for the best one; `--draws`.", .low = 0,
                      .high = 10000},
    [AE_KEY_NEIGHBOURS] = {"apply", "neighbours", AE_VALUE_INTEGER, "10",
                           "How many to find for each query; `-k`.", .low = 1, .high = 10000},
    [AE_KEY_METRIC] = {"apply", "metric", AE_VALUE_CHOICE, "euclidean",
                       "How an index compares codes; `--metric`. cosine centres them first.",
                       .choices = {"euclidean", "cosine"}},
    [AE_KEY_PROBES] = {"apply", "probes", AE_VALUE_INTEGER, "16",
                       "How many of the bins nearest to a query are scanned.", .low = 1, .high = 10000},
    [AE_KEY_EXACT] = {"apply", "exact", AE_VALUE_SWITCH, "no", .help = "Scan all bins, as `--exact` does."},
    [AE_KEY_RBM] = {"apply", "rbm", AE_VALUE_INTEGER, "auto",
                    "Which RBM; `--rbm`. auto is the first for likelihood, and the top one for sample.",
                    .low = 0, .high = AE_MAX_DEPTH - 1},
    [AE_KEY_SAMPLES] = {"apply", "samples", AE_VALUE_INTEGER, "100", "How many to draw; `-n`.", .low = 1,
                        .high = AE_MAX_ROWS},
    [AE_KEY_MEANS] =
        {"apply", "means", AE_VALUE_SWITCH, "no",
         .help = "Write expected values in place of sampled states or valid fillings, as `--means` does."},
    [AE_KEY_GIBBS_STEPS] = {"apply", "gibbs_steps", AE_VALUE_INTEGER, "1000", "Of each sample's chain.",
                            .low = 1, .high = 1e8},
    [AE_KEY_PARTITION] =
        {"apply", "partition", AE_VALUE_CHOICE, "auto",
         "How likelihood finds the partition function; `--partition`. auto is exact where it can be.",
         .choices = {"auto", "exact", "ais", "none"}},
    [AE_KEY_CHAINS] = {"apply", "chains", AE_VALUE_INTEGER, "100", "Of annealed importance sampling.",
                       .low = 2, .high = 1e6},
    [AE_KEY_ANNEAL_STEPS] = {"apply", "anneal_steps", AE_VALUE_INTEGER, "10000", "Of each of those chains.",
                             .low = 1, .high = 1e6},
    [AE_KEY_FORMAT] = {"apply", "format", AE_VALUE_CHOICE, "auto",
                       "Of an export; `--format`. auto needs a name that ends with .onnx.",
                       .choices = {"auto", "raw", "npy", "onnx", "saelens"}},
    [AE_KEY_PART] = {"apply", "part", AE_VALUE_CHOICE, "both", "What is exported; `--part`.",
                     .choices = {"both", "encoder", "decoder", "score"}},
    [AE_KEY_ROW_TYPE] = {"apply", "row_type", AE_VALUE_CHOICE, "auto",
                         "Of an ONNX graph's rows. auto is float32 unless that is too coarse for a column.",
                         .choices = {"auto", "float32", "float64"}},
};

ae_choices ae_key_choices(const ae_key_info *key) {
    ae_choices list = {0};
    memcpy(list.names, key->choices, sizeof key->choices);
    return key->list_choices ? key->list_choices() : list;
}

bool ae_key_is_of_runs(ae_key key) {
    return strcmp(AE_KEYS[key].section, "apply") != 0;
}

bool ae_key_is_per_layer(ae_key key) {
    return strcmp(AE_KEYS[key].section, "pretrain") == 0;
}
