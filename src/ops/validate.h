/* Holds an op against the traits of its source and its epilogue, before any engine sees it. */
#ifndef AE_OPS_VALIDATE_H
#define AE_OPS_VALIDATE_H

#include "ops/op.h"

/* Fails if a matrix is missing, left over, unaligned or of the wrong shape. */
bool ae_op_validate(const ae_op *op, ae_error *error);

/* Fails with a message that names the op, and then gives the reason. */
bool ae_op_refuse(const ae_op *op, ae_error *error, const char *reason, ...) AE_PRINTF(3);

#endif
