/* Reaching the instructions of NVIDIA's target sm_90a, which its OpenCL compiler does not offer.
 *
 * That compiler's binary is PTX text, and the driver takes such text back. A kernel writes what only sm_90a
 * has as comments in inline assembly, behind a mark. The marks are then taken off, the target is changed, and
 * the text is built again. NVIDIA does not document this, so every such kernel needs another to fall back on.
 */
#ifndef AE_DEVICE_SM_90A_H
#define AE_DEVICE_SM_90A_H

#include "device/device.h"

#define AE_SM_90A_MARK "//sm_90a"

/* The edited text, as a new string. Fails unless the text is for sm_90. */
char *ae_sm_90a_edit(const char *ptx, ae_error *error);

/* Releases `program`, and builds its edited text. */
cl_program ae_sm_90a_rebuild(const ae_device *device, cl_program program, ae_error *error);

#endif
