/* The stated limits. Each is checked before anything is allocated, and listed in docs/data.md. */
#ifndef AE_SPEC_LIMITS_H
#define AE_SPEC_LIMITS_H

enum {
    AE_MAX_DEPTH = 32, /* encoder layers */
    AE_MAX_LAYERS = 2 * AE_MAX_DEPTH,
    AE_MAX_WIDTH = 1 << 22, /* units in a layer, and columns in the data */
    AE_MAX_ROWS = 2000000000,
    AE_MAX_BATCH = 1 << 20,
    AE_MAX_ACTIVE = 512, /* units of a top-k code */
    AE_MAX_TEMPERATURES = 32,
    AE_MAX_WINDOW = 1 << 14,       /* rows */
    AE_MAX_MEMBERS = 8,            /* masked networks */
    AE_MAX_MASKED_WIDTH = 1 << 14, /* features of their input */
    AE_MAX_RAMPS = 256,
    AE_MAX_KEPT_ROWS = 2048,     /* of the training rows, as the neighbours of a score */
    AE_MAX_CATEGORIES = 4096,    /* of one column, and classes */
    AE_MAX_WORDS = 1 << 16,      /* different texts in a column of categories, with those that are pooled */
    AE_MAX_MARKERS = 4096,       /* in data.missing, where a range of columns has one for each */
    AE_MAX_LINE_BYTES = 1 << 26, /* a row of a table */
    AE_MAX_NPY_HEADER = 1 << 16, /* bytes */
    AE_MAX_PIXELS = 1 << 28,     /* of a picture as it is stored */
    AE_MAX_CONFIG_BYTES = 1 << 20,
    AE_MAX_HEADER_BYTES = 1 << 26, /* the JSON at the start of a model file */
    AE_MAX_TENSORS = 4096
};

#endif
