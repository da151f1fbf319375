/* NPY: a magic string, a version, a length, and a Python dictionary of descr, fortran_order and shape. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "formats/array_file.h"
#include "spec/limits.h"

static const char *const CODES[AE_TYPE_COUNT] = {
    [AE_U8] = "u1",  [AE_I8] = "i1",  [AE_U16] = "u2", [AE_I16] = "i2",
    [AE_U32] = "u4", [AE_I32] = "i4", [AE_U64] = "u8", [AE_I64] = "i8",
    [AE_F16] = "f2", [AE_F32] = "f4", [AE_F64] = "f8", [AE_LONG_DOUBLE] = "f16"};

static bool damaged(ae_error *error) {
    return ae_fail(error, AE_BAD_INPUT, "has a damaged NPY header. " AE_COPY_AGAIN);
}

/* What follows a key and its colon, or "". */
static const char *value_of(const char *text, const char *key) {
    const char *found = strstr(text, key);
    return found ? found + strlen(key) + 1 + strspn(found + strlen(key) + 1, ": ") : "";
}

static bool read_type(const char *value, ae_array_header *header, ae_error *error) {
    char order, code[16];
    if (*value == '[')
        return ae_fail(error, AE_BAD_INPUT,
                       "holds records with named fields; save a plain array, or a CSV file");
    if (sscanf(value, "%*1['\"]%c%15[^'\"]", &order, code) != 2)
        return damaged(error);
    header->big_endian = order == '>';
    for (ae_type type = 0; type < AE_TYPE_COUNT; type++)
        if (CODES[type] && strcmp(CODES[type], strcmp(code, "b1") == 0 ? "u1" : code) == 0) {
            header->layout.type = type;
            return true;
        }
    return ae_fail(
        error, AE_BAD_INPUT,
        "holds %s (%c%s), and not real numbers; convert it, as with astype(float), or save text as CSV",
        *code == 'O'          ? "pickled Python objects"
        : *code == 'c'        ? "complex numbers"
        : strchr("SU", *code) ? "text"
                              : "another type",
        order, code);
}

static bool read_shape(const char *value, ae_tensor *layout, ae_error *error) {
    if (*value++ != '(')
        return damaged(error);
    for (char *end; isdigit((unsigned char)*(value += strspn(value, " ,L"))); value = end) {
        if (layout->rank == AE_MAX_RANK)
            return ae_fail(error, AE_BAD_INPUT, "has more than the limit of %d dimensions", AE_MAX_RANK);
        layout->shape[layout->rank++] = strtoull(value, &end, 10);
    }
    if (*value != ')')
        return damaged(error);
    return layout->rank || ae_fail(error, AE_BAD_INPUT, "holds a single number, and no rows");
}

static bool read_dictionary(const char *text, ae_array_header *header, ae_error *error) {
    const char order = *value_of(text, "fortran_order");
    header->column_major = order == 'T';
    return read_type(value_of(text, "descr"), header, error) &&
           (order == 'T' || order == 'F' || damaged(error)) &&
           read_shape(value_of(text, "shape"), &header->layout, error);
}

bool ae_npy_read_header(ae_input_file *file, ae_array_header *header, ae_error *error) {
    unsigned char start[8];
    uint32_t length = 0;
    if (!ae_input_file_read_part(file, start, sizeof start, "header", error))
        return false;
    if (start[6] < 1 || start[6] > 3)
        return ae_fail(error, AE_BAD_INPUT, "is in version %d of NPY, and aetrain reads 1 to 3", start[6]);
    if (!ae_input_file_read_part(file, &length, start[6] == 1 ? 2 : 4, "header", error))
        return false;
    if (length > AE_MAX_NPY_HEADER)
        return ae_fail(error, AE_BAD_INPUT, "has a header of %u bytes, and the limit is %d", length,
                       AE_MAX_NPY_HEADER);
    char *text = ae_alloc(length + 2, 1, error); /* the second zero lets value_of skip a quote unseen */
    const bool ok = text && ae_input_file_read_part(file, text, length, "header", error) &&
                    (strlen(text) == length || damaged(error)) && read_dictionary(text, header, error);
    free(text);
    return ok;
}

static void write_dictionary(FILE *stream, const char *text) {
    enum { START = 10, ALIGNMENT = 64 };
    const uint16_t length = (uint16_t)(ae_round_up(START + strlen(text) + 1, ALIGNMENT) - START);
    fwrite("\x93NUMPY\1", 1, 8, stream);
    fwrite(&length, sizeof length, 1, stream);
    fprintf(stream, "%-*s\n", length - 1, text);
}

void ae_npy_write_header(FILE *stream, const ae_tensor *layout) {
    char text[320];
    size_t used = (size_t)snprintf(text, sizeof text, "{'descr': '<%s', 'fortran_order': False, 'shape': (",
                                   CODES[layout->type]);
    for (size_t axis = 0; axis < layout->rank; axis++)
        used += (size_t)snprintf(text + used, sizeof text - used, "%zu, ", layout->shape[axis]);
    snprintf(text + used, sizeof text - used, ")}");
    write_dictionary(stream, text);
}

void ae_npy_write_word_header(FILE *stream, size_t length) {
    char text[96];
    snprintf(text, sizeof text, "{'descr': '|S%zu', 'fortran_order': False, 'shape': ()}", length);
    write_dictionary(stream, text);
}
