/* Every form that an engine's kernels can take on a CPU. */
#ifndef AE_TESTS_KERNEL_FORMS_H
#define AE_TESTS_KERNEL_FORMS_H

#include "engine/compute.h"

/* Those of the fused CPU engine come first. */
enum { CPU_FORM_COUNT = 7, KERNEL_FORM_COUNT = 11 };

/* It lasts until the test ends. If the processor lacks the form, it reports a skip and gives NULL. */
ae_compute *open_form(int number);

#endif
