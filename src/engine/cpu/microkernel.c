#include "engine/cpu/microkernel.h"

#include <string.h>

#include "base/memory.h"

#include "cpu/microkernels/avx512_bf16.cl"
#include "cpu/microkernels/emulated_bf16.cl"
#include "cpu/microkernels/fp32.cl"

/* The better of two comes first. */
static const ae_microkernel *const ALL[] = {&FP32, &AVX512_BF16, &EMULATED_BF16};

unsigned ae_microkernel_rows(const ae_microkernel *microkernel, unsigned lanes) {
    return microkernel->strip_rows[lanes == 16 ? AE_16_LANES : lanes == 8 ? AE_8_LANES : AE_4_LANES];
}

const ae_microkernel *ae_microkernel_for(const ae_device_info *device, ae_precision precision) {
    for (size_t i = 0; i < AE_COUNT(ALL); i++)
        if (ALL[i]->precision == precision && ae_microkernel_rows(ALL[i], ae_vector_lanes(device)) &&
            (!ALL[i]->runs_on || ALL[i]->runs_on(device)))
            return ALL[i];
    return NULL;
}

const ae_microkernel *ae_microkernel_offered(const ae_device_info *device, ae_precision precision) {
    const ae_microkernel *found = ae_microkernel_for(device, precision);
    return found && found->runs_on ? found : NULL;
}
