/* Writes the line of Python with which a refusal says how to convert a file. */
#ifndef AE_FORMATS_PYTHON_LINE_H
#define AE_FORMATS_PYTHON_LINE_H

#include <stdio.h>

#include "formats/compression.h"

/* Writes any bytes as a Python string literal, with no character that a terminal would act on. */
void ae_python_quote(FILE *stream, const char *text, const char *suffix);

/* Adds a line to the error's message, and returns false. These marks in `code` are replaced:
 *   {source}      the file's path, or an io.BytesIO of its content if it is compressed
 *   {path}        the file's path
 *   {csv}, {npy}  the path with that ending added
 *   {name}        `name` */
bool ae_fail_with_python(ae_error *error, const ae_origin *origin, const char *code, const char *name);

#endif
