#include "kernel_forms.h"

#include "engine/cpu/microkernel.h"
#include "support.h"

static const struct {
    engine_kind engine;
    ae_precision precision;
    const char *lanes, *microkernel;
} FORMS[KERNEL_FORM_COUNT] = {{FUSED, AE_FP32, "16", "fp32"},        {FUSED, AE_FP32, "8", "fp32"},
                              {FUSED, AE_FP32, "4", "fp32"},         {FUSED, AE_BF16, "8", "emulated_bf16"},
                              {FUSED, AE_BF16, "8", "emulated_amx"}, {FUSED, AE_BF16, "16", "avx512_bf16"},
                              {FUSED, AE_BF16, "16", "amx_bf16"},    {CLBLAST, AE_FP32, "16", ""},
                              {CLBLAST, AE_FP32, "8", ""},           {CLBLAST, AE_FP32, "4", ""},
                              {FUSED_AS_GPU, AE_FP32, "4", ""}};

ae_compute *open_form(int number) {
    const char *lanes = FORMS[number].lanes, *microkernel = FORMS[number].microkernel;
    setenv("AETRAIN_VECTOR_WIDTH", lanes, true);
    setenv("AETRAIN_MICROKERNEL", microkernel, true);
    ae_compute *compute = open_compute(FORMS[number].engine);
    compute->precision = FORMS[number].precision;
    if (!ae_compute_on_cpu(compute) ||
        (compute->lanes == strtoul(lanes, NULL, 10) &&
         (!*microkernel || strcmp(ae_microkernel_for(ae_compute_device(compute), compute->precision)->name,
                                  microkernel) == 0)))
        return compute;
    printf("skipped: the %s engine in %s with %s lanes, which this processor lacks\n",
           ae_compute_engine_name(compute), *microkernel ? microkernel : "fp32", lanes);
    fflush(stdout);
    return NULL;
}
