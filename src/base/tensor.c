#include "base/tensor.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

enum { MAX_NAME = 256 };

static const struct {
    const char *name;
    size_t size;
} TYPES[AE_TYPE_COUNT] = {
    [AE_U8] = {"uint8", 1},
    [AE_I8] = {"int8", 1},
    [AE_I16] = {"int16", 2},
    [AE_I32] = {"int32", 4},
    [AE_F32] = {"float32", 4},
    [AE_F64] = {"float64", 8},
    [AE_U16] = {"uint16", 2},
    [AE_U32] = {"uint32", 4},
    [AE_U64] = {"uint64", 8},
    [AE_I64] = {"int64", 8},
    [AE_F16] = {"float16", 2},
    [AE_BFLOAT16] = {"bfloat16", 2},
    [AE_LONG_DOUBLE] = {"longdouble", sizeof(long double)},
};

size_t ae_type_size(ae_type type) {
    return TYPES[type].size;
}

const char *ae_type_name(ae_type type) {
    return TYPES[type].name;
}

size_t ae_tensor_count(const ae_tensor *tensor) {
    size_t count = 1;
    for (size_t axis = 0; axis < tensor->rank; axis++)
        count = ae_times(count, tensor->shape[axis]);
    return count;
}

size_t ae_tensor_bytes(const ae_tensor *tensor) {
    return ae_times(ae_tensor_count(tensor), ae_type_size(tensor->type));
}

static inline float float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Masks stand for branches, so that a loop of these becomes vector code. No float in it is subnormal, which
 * would be slow. */
static inline double from_half(uint16_t bits) {
    enum { SMALLEST_NORMAL = 0x400, INFINITE = 0x7C00, BIAS = (127 - 15) << 23 };
    const int32_t size = bits & 0x7FFF;
    const uint32_t is_small = -(uint32_t)(size < SMALLEST_NORMAL), is_special = -(uint32_t)(size >= INFINITE),
                   normal = ((uint32_t)size << 13) + BIAS + (is_special & BIAS),
                   small = bits_of((float)size * 0x1p-24F);
    return float_of((small & is_small) | (normal & ~is_small) | (uint32_t)(bits & 0x8000) << 16);
}

static inline double from_bfloat(uint16_t bits) {
    return float_of((uint32_t)bits << 16);
}

/* At -O2, compilers vectorise only loops of a known length. */
static void read_native(const char *bytes, ae_type type, size_t count, double *values) {
    enum { LANES = 16 };
    size_t i = 0;
#define CONVERT(tag, type, to_double)                                                                        \
    case tag:                                                                                                \
        for (type block[LANES]; i + LANES <= count; i += LANES) {                                            \
            memcpy(block, bytes + i * sizeof *block, sizeof block);                                          \
            for (size_t j = 0; j < LANES; j++)                                                               \
                values[i + j] = to_double(block[j]);                                                         \
        }                                                                                                    \
        for (type element; i < count; i++) {                                                                 \
            memcpy(&element, bytes + i * sizeof element, sizeof element);                                    \
            values[i] = to_double(element);                                                                  \
        }                                                                                                    \
        break;
    switch (type) {
        CONVERT(AE_U8, uint8_t, (double))
        CONVERT(AE_I8, int8_t, (double))
        CONVERT(AE_U16, uint16_t, (double))
        CONVERT(AE_I16, int16_t, (double))
        CONVERT(AE_U32, uint32_t, (double))
        CONVERT(AE_I32, int32_t, (double))
        CONVERT(AE_U64, uint64_t, (double))
        CONVERT(AE_I64, int64_t, (double))
        CONVERT(AE_F16, uint16_t, from_half)
        CONVERT(AE_BFLOAT16, uint16_t, from_bfloat)
        CONVERT(AE_F32, float, (double))
        CONVERT(AE_F64, double, (double))
        CONVERT(AE_LONG_DOUBLE, long double, (double))
    case AE_TYPE_COUNT:
        abort();
    }
#undef CONVERT
}

void ae_read_doubles(const void *elements, ae_type type, bool big_endian, size_t count, double *values) {
    const size_t size = ae_type_size(type);
    const char *bytes = elements;
    if (!big_endian || size == 1) {
        read_native(bytes, type, count, values);
        return;
    }
    for (size_t i = 0; i < count; i++, bytes += size) {
        char turned[sizeof(long double)];
        for (size_t j = 0; j < size; j++)
            turned[j] = bytes[size - 1 - j];
        read_native(turned, type, 1, &values[i]);
    }
}

void *ae_bundle_add(ae_bundle *bundle, ae_tensor like, ae_error *error, const char *name, ...) {
    char text[MAX_NAME];
    va_list arguments;
    va_start(arguments, name);
    vsnprintf(text, sizeof text, name, arguments);
    va_end(arguments);

    ae_named_tensor *items = ae_resize(bundle->items, bundle->count + 1, sizeof *items, error);
    if (!items)
        return NULL;
    bundle->items = items;
    char *copy = ae_format(error, "%s", text);
    like.data = copy ? ae_alloc(ae_tensor_bytes(&like), 1, error) : NULL;
    if (like.data)
        items[bundle->count++] = (ae_named_tensor){copy, like};
    else
        free(copy);
    return like.data;
}

const ae_tensor *ae_bundle_find(const ae_bundle *bundle, const char *name, ...) {
    char text[MAX_NAME];
    va_list arguments;
    va_start(arguments, name);
    vsnprintf(text, sizeof text, name, arguments);
    va_end(arguments);

    for (size_t i = 0; i < bundle->count; i++)
        if (strcmp(bundle->items[i].name, text) == 0)
            return &bundle->items[i].tensor;
    return NULL;
}

bool ae_bundle_copy(const ae_bundle *from, const char *prefix, ae_bundle *to, ae_error *error) {
    for (size_t i = 0; i < from->count; i++) {
        const ae_named_tensor *item = &from->items[i];
        if (strncmp(item->name, prefix, strlen(prefix)) != 0)
            continue;
        void *copy = ae_bundle_add(to, item->tensor, error, "%s", item->name);
        if (!copy)
            return false;
        memcpy(copy, item->tensor.data, ae_tensor_bytes(&item->tensor));
    }
    return true;
}

void ae_bundle_remove(ae_bundle *bundle, const char *prefix) {
    size_t kept = 0;
    for (size_t i = 0; i < bundle->count; i++) {
        const ae_named_tensor item = bundle->items[i];
        if (strncmp(item.name, prefix, strlen(prefix)) != 0) {
            bundle->items[kept++] = item;
        } else {
            free(item.name);
            free(item.tensor.data);
        }
    }
    bundle->count = kept;
}

void ae_bundle_clear(ae_bundle *bundle) {
    for (size_t i = 0; i < bundle->count; i++) {
        free(bundle->items[i].name);
        free(bundle->items[i].tensor.data);
    }
    free(bundle->items);
    *bundle = (ae_bundle){0};
}
