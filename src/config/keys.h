/* The one table of settings. It drives parsing, --set, a run's config.ini and docs/config.md. */
#ifndef AE_CONFIG_KEYS_H
#define AE_CONFIG_KEYS_H

#include <stdbool.h>

typedef enum {
    AE_KEY_TRAIN,
    AE_KEY_TEST,
    AE_KEY_VALIDATION,
    AE_KEY_SPLIT,
    AE_KEY_SCALE,
    AE_KEY_ID,
    AE_KEY_LABEL,
    AE_KEY_BATCH,
    AE_KEY_TIME,
    AE_KEY_WINDOW,
    AE_KEY_IGNORE,
    AE_KEY_NUMBERS,
    AE_KEY_CATEGORIES,
    AE_KEY_MAX_CATEGORIES,
    AE_KEY_MISSING,
    AE_KEY_TRAIN_LABELS,
    AE_KEY_VALIDATION_LABELS,
    AE_KEY_TEST_LABELS,
    AE_KEY_TRAIN_BATCHES,
    AE_KEY_HEADER,
    AE_KEY_SEPARATOR,
    AE_KEY_DECIMAL,
    AE_KEY_ENCODING,
    AE_KEY_TRANSPOSE,
    AE_KEY_TENSOR,
    AE_KEY_IMAGE_SHAPE,
    AE_KEY_PATCH,
    AE_KEY_PATCHES,
    AE_KEY_LAYERS,
    AE_KEY_HIDDEN,
    AE_KEY_CODE,
    AE_KEY_ACTIVE,
    AE_KEY_INPUT,
    AE_KEY_VARIANCE,
    AE_KEY_TIED,
    AE_KEY_SHORTCUT,
    AE_KEY_BIASES,
    AE_KEY_MASKED,
    AE_KEY_CLASSIFIER,
    AE_KEY_START,
    AE_KEY_MEMBERS,
    AE_KEY_MASKED_UNITS,
    AE_KEY_RAMPS,
    AE_KEY_MASKED_EPOCHS,
    AE_KEY_MASKED_BATCH_SIZE,
    AE_KEY_MASKED_LEARNING_RATE,
    AE_KEY_RBM_METHOD,
    AE_KEY_RBM_EPOCHS,
    AE_KEY_RBM_KEEP,
    AE_KEY_RBM_BATCH_SIZE,
    AE_KEY_RBM_LEARNING_RATE,
    AE_KEY_RBM_DECAY,
    AE_KEY_RBM_GIBBS_STEPS,
    AE_KEY_RBM_TEMPERATURES,
    AE_KEY_RBM_MOMENTUM,
    AE_KEY_RBM_INITIAL_MOMENTUM,
    AE_KEY_RBM_INITIAL_EPOCHS,
    AE_KEY_RBM_WEIGHT_COST,
    AE_KEY_RBM_WEIGHT_SPREAD,
    AE_KEY_RBM_MASK_NOISE,
    AE_KEY_RBM_GAUSSIAN_NOISE,
    AE_KEY_RBM_SPARSITY_TARGET,
    AE_KEY_RBM_SPARSITY_COST,
    AE_KEY_OPTIMIZER,
    AE_KEY_LOSS,
    AE_KEY_EPOCHS,
    AE_KEY_PATIENCE,
    AE_KEY_TEST_EVERY,
    AE_KEY_BATCH_SIZE,
    AE_KEY_LEARNING_RATE,
    AE_KEY_WARMUP,
    AE_KEY_DECAY,
    AE_KEY_WEIGHT_DECAY,
    AE_KEY_MOMENTUM,
    AE_KEY_NESTEROV,
    AE_KEY_BETA2,
    AE_KEY_EPSILON,
    AE_KEY_LINE_SEARCHES,
    AE_KEY_CLIP,
    AE_KEY_MASK_NOISE,
    AE_KEY_GAUSSIAN_NOISE,
    AE_KEY_DROPOUT,
    AE_KEY_SPARSITY_TARGET,
    AE_KEY_SPARSITY_COST,
    AE_KEY_REVIVAL,
    AE_KEY_SHIFT,
    AE_KEY_SHIFT_SHARE,
    AE_KEY_FLIP,
    AE_KEY_SELECT,
    AE_KEY_ENGINE,
    AE_KEY_PRECISION,
    AE_KEY_PROFILE,
    AE_KEY_SEED,
    AE_KEY_CHECKPOINT_SECONDS,
    AE_KEY_MEMORY,
    AE_KEY_REFINE,
    AE_KEY_REFINE_STEPS,
    AE_KEY_PACKED,
    AE_KEY_QUANTILE,
    AE_KEY_THRESHOLD,
    AE_KEY_LABELS,
    AE_KEY_ANOMALOUS,
    AE_KEY_REPORT,
    AE_KEY_DETAILS,
    AE_KEY_DRAWS,
    AE_KEY_NEIGHBOURS,
    AE_KEY_METRIC,
    AE_KEY_PROBES,
    AE_KEY_EXACT,
    AE_KEY_RBM,
    AE_KEY_SAMPLES,
    AE_KEY_MEANS,
    AE_KEY_GIBBS_STEPS,
    AE_KEY_PARTITION,
    AE_KEY_CHAINS,
    AE_KEY_ANNEAL_STEPS,
    AE_KEY_FORMAT,
    AE_KEY_PART,
    AE_KEY_ROW_TYPE,
    AE_KEY_COUNT
} ae_key;

/* The choices of keys that map to no module's enum. */
enum {
    AE_INPUT_AUTO,
    AE_INPUT_LOGISTIC,
    AE_INPUT_GAUSSIAN,
    AE_INPUT_SOFTMAX,
    AE_INPUT_MULTINOMIAL,
    AE_INPUT_NEGATIVE_BINOMIAL
};
enum { AE_SHORTCUT_NO, AE_SHORTCUT_YES, AE_SHORTCUT_AUTO };
enum { AE_BIASES_DATA, AE_BIASES_ZERO };
enum { AE_OPTIMIZER_ADAM, AE_OPTIMIZER_SGD, AE_OPTIMIZER_CG };
enum { AE_FORMAT_AUTO, AE_FORMAT_RAW, AE_FORMAT_NPY, AE_FORMAT_ONNX, AE_FORMAT_SAE_LENS };
enum { AE_PARTITION_AUTO, AE_PARTITION_EXACT, AE_PARTITION_AIS, AE_PARTITION_NONE };

typedef enum {
    AE_VALUE_INTEGER,
    AE_VALUE_REAL,
    AE_VALUE_CHOICE,
    AE_VALUE_SWITCH,
    AE_VALUE_WIDTHS,
    AE_VALUE_SHAPE,
    AE_VALUE_BYTES,
    AE_VALUE_COLUMNS,
    AE_VALUE_CELLS,
    AE_VALUE_TEXT,
    AE_VALUE_PATH,
    AE_VALUE_SHARE_OR_PATH
} ae_value_kind;

enum { AE_MOST_CHOICES = 16 };

/* The words that a key accepts. They end with NULL. */
typedef struct {
    const char *names[AE_MOST_CHOICES];
} ae_choices;

typedef struct {
    const char *section, *name;
    ae_value_kind kind;
    const char *fallback; /* the default. A number whose default is "auto" accepts that word */
    const char *help;
    double low, high; /* inclusive, unless a flag says otherwise */
    bool above_low, below_high;
    const char *choices[12];          /* ends with NULL, and is in the order of the enum that it maps to */
    ae_choices (*list_choices)(void); /* in place of those, if another table has them */
} ae_key_info;

extern const ae_key_info AE_KEYS[AE_KEY_COUNT];

ae_choices ae_key_choices(const ae_key_info *key);

/* Such a value is a line of CSV, in which double quotes have a meaning. */
static inline bool ae_is_list(ae_value_kind kind) {
    return kind == AE_VALUE_COLUMNS || kind == AE_VALUE_CELLS;
}

/* Keys of [apply] are for the commands that use a model, and no part of a run. */
bool ae_key_is_of_runs(ae_key key);

/* Keys of [pretrain] can be overridden for one layer in [pretrain.N]. */
bool ae_key_is_per_layer(ae_key key);

#endif
