/* The OpenCL headers, and the one idiom that checks an OpenCL status. */
#ifndef AE_DEVICE_STATUS_H
#define AE_DEVICE_STATUS_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "base/error.h"

/* True for CL_SUCCESS. Otherwise fails with the name of the call and of the status. */
bool ae_cl_ok(cl_int status, const char *call, ae_error *error);

/* For calls that return their status: AE_CL(error, clFinish, queue). */
#define AE_CL(error, function, ...) ae_cl_ok(function(__VA_ARGS__), #function, error)

#endif
