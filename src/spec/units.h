/* The kinds of unit that a layer can have. Kernels compile the first two enums too, and cl/common/units.cl
 * has their functions. All else that differs between units is in the two tables of units.c. */
#ifndef AE_SPEC_UNITS_H
#define AE_SPEC_UNITS_H

typedef enum { AE_LINEAR, AE_LOGISTIC, AE_RECTIFIED, AE_TANH, AE_ACTIVATION_COUNT } ae_activation;

/* What a unit passes on in place of its activation y, where x is its net input. */
typedef enum {
    AE_NO_STATE,
    AE_ROUNDED,         /* 1 if y is above 0.5, and else 0 */
    AE_BERNOULLI,       /* 1 with the chance y, and else 0 */
    AE_GAUSSIAN,        /* y plus standard normal noise */
    AE_NOISY_RECTIFIED, /* max(0, x + normal noise whose variance is the logistic of x) */
    AE_STATE_COUNT
} ae_unit_state;

#ifndef __OPENCL_VERSION__

#include <stdbool.h>

typedef struct {
    const char *onnx_operator; /* NULL for the identity */
    double gain;               /* scales Glorot's spread of the first weights */
    ae_unit_state sampling;    /* how an RBM draws its states; AE_NO_STATE if an RBM cannot have it */
    bool often_zero;           /* so that a product gains by skipping zeros */
} ae_activation_traits;

extern const ae_activation_traits AE_ACTIVATIONS[AE_ACTIVATION_COUNT];

/* The units that configs and model files name. */
typedef enum {
    AE_UNITS_LINEAR,
    AE_UNITS_LOGISTIC,
    AE_UNITS_BINARY,
    AE_UNITS_RELU,
    AE_UNITS_TANH,
    AE_UNITS_SOFTMAX,
    AE_UNITS_TOP_K,
    AE_UNITS_GROUPS, /* a softmax for each category, with a logistic unit for a bit and a linear one for a
                        number */
    AE_UNITS_MULTINOMIAL,
    AE_UNITS_NEGATIVE_BINOMIAL,
    AE_UNITS_COUNT
} ae_units;

typedef struct {
    const char *name;
    ae_activation activation;
    ae_unit_state state;       /* in a network, where nothing is drawn */
    bool for_hidden, for_code; /* whether network.hidden and network.code offer them */
    const char *input_name;    /* in network.input, if they can model the data */
} ae_unit_traits;

extern const ae_unit_traits AE_UNITS[AE_UNITS_COUNT];

/* AE_UNITS_COUNT if no units have that name, or it is NULL. */
ae_units ae_units_named(const char *name);

static inline const char *ae_units_name(ae_units units) {
    return AE_UNITS[units].name;
}

static inline bool ae_are_counts(ae_units units) {
    return units == AE_UNITS_MULTINOMIAL || units == AE_UNITS_NEGATIVE_BINOMIAL;
}

static inline ae_activation ae_activation_of(ae_units units) {
    return AE_UNITS[units].activation;
}

#endif

#endif
