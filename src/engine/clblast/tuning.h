/* CLBlast's kernel parameters for the devices that its own database serves badly. */
#ifndef AE_ENGINE_CLBLAST_TUNING_H
#define AE_ENGINE_CLBLAST_TUNING_H

#include "device/device.h"

/* Sets them once a process, unless $AETRAIN_CLBLAST_TUNING is "off". Other devices keep CLBlast's own. */
bool ae_clblast_tune(ae_device *device, unsigned lanes, ae_error *error);

#endif
