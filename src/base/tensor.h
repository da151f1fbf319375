/* Arrays in host memory, and named collections of them. */
#ifndef AE_BASE_TENSOR_H
#define AE_BASE_TENSOR_H

#include "base/error.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "aetrain's files are little-endian, and it expects the host to be so too"
#endif

enum { AE_MAX_RANK = 8 };

typedef enum {
    AE_U8,
    AE_I8,
    AE_I16,
    AE_I32,
    AE_F32,
    AE_F64,
    AE_U16,
    AE_U32,
    AE_U64,
    AE_I64,
    AE_F16,
    AE_BFLOAT16,
    AE_LONG_DOUBLE,
    AE_TYPE_COUNT
} ae_type;

/* Row-major and dense. */
typedef struct {
    ae_type type;
    size_t rank;
    size_t shape[AE_MAX_RANK];
    void *data;
} ae_tensor;

size_t ae_type_size(ae_type type);
const char *ae_type_name(ae_type type); /* as NumPy spells it */

/* For one of the three types that the public API has. */
static inline ae_element ae_element_of(ae_type type) {
    return type == AE_U8 ? AE_UINT8 : type == AE_F32 ? AE_FLOAT32 : AE_FLOAT64;
}

/* Both saturate at SIZE_MAX. */
size_t ae_tensor_count(const ae_tensor *tensor);
size_t ae_tensor_bytes(const ae_tensor *tensor);

/* Both are false for NULL. */
static inline bool ae_tensor_is_vector(const ae_tensor *tensor, ae_type type, size_t length) {
    return tensor && tensor->type == type && tensor->rank == 1 && tensor->shape[0] == length;
}

static inline bool ae_tensor_is_matrix(const ae_tensor *tensor, ae_type type, size_t rows, size_t columns) {
    return tensor && tensor->type == type && tensor->rank == 2 && tensor->shape[0] == rows &&
           tensor->shape[1] == columns;
}

/* Converts `count` elements, which need not be aligned. */
void ae_read_doubles(const void *elements, ae_type type, bool big_endian, size_t count, double *values);

typedef struct {
    char *name;
    ae_tensor tensor;
} ae_named_tensor;

/* Starts zeroed, and owns its names and data. */
typedef struct {
    ae_named_tensor *items;
    size_t count;
} ae_bundle;

/* Appends a tensor with the type and shape of `like`, and returns its zeroed data. The name is printf style.
 */
void *ae_bundle_add(ae_bundle *bundle, ae_tensor like, ae_error *error, const char *name, ...) AE_PRINTF(4);

/* NULL if there is none. The pointer lasts until the next ae_bundle_add. */
const ae_tensor *ae_bundle_find(const ae_bundle *bundle, const char *name, ...) AE_PRINTF(2);

/* Appends copies of the tensors whose names start with `prefix`. */
bool ae_bundle_copy(const ae_bundle *from, const char *prefix, ae_bundle *to, ae_error *error);

/* Removes the tensors whose names start with `prefix`. */
void ae_bundle_remove(ae_bundle *bundle, const char *prefix);

void ae_bundle_clear(ae_bundle *bundle);

#endif
