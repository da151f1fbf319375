/* Which engine and precision a device gets. */
#ifndef AE_ENGINE_CHOICE_H
#define AE_ENGINE_CHOICE_H

#include "engine/compute.h"

/* Fails if the device lacks the engine or the precision. Close it either way. */
bool ae_compute_open(ae_compute *compute, const ae_device_info *info, ae_compute_options options,
                     ae_error *error);

/* Whether a device has an engine, other than AE_ENGINE_AUTO, in a precision. */
bool ae_device_offers(const ae_device_info *info, ae_engine_choice engine, ae_precision precision);

const char *ae_compute_engine_name(const ae_compute *compute);
bool ae_compute_is_fused_on_cpu(const ae_compute *compute);

#endif
