/* Queue and run time for each kind of launch, from OpenCL's event clocks. */
#ifndef AE_DEVICE_PROFILE_H
#define AE_DEVICE_PROFILE_H

#include <stdio.h>

#include "device/status.h"

typedef struct ae_profile ae_profile;

ae_profile *ae_profile_create(ae_error *error);
void ae_profile_destroy(ae_profile *profile);

/* Records a launch, and takes over the events. Where a library call makes several launches, `marker` was
 * queued before them and `last` is the final one. Otherwise `marker` is NULL. */
bool ae_profile_add(ae_profile *profile, const char *label, cl_event marker, cl_event last, ae_error *error);

/* Waits for the recorded launches and adds them to the totals. */
bool ae_profile_collect(ae_profile *profile, ae_error *error);

/* An ae_writer for the table of totals, longest run time first. */
bool ae_profile_write(FILE *stream, const void *profile, ae_error *error);

#endif
