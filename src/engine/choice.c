#include "engine/choice.h"

#include "engine/engine.h"

const char *ae_compute_engine_name(const ae_compute *compute) {
    return compute->engine->name;
}

bool ae_compute_is_fused_on_cpu(const ae_compute *compute) {
    return compute->engine == &AE_FUSED_CPU_ENGINE;
}

/* A CPU's kernel needs a large stack, and groups that are threads, which OpenCL does not promise. CLBlast is
 * tuned for many other GPUs, and the fused engine has not been timed on them. */
static bool fused_is_known_better(const ae_device_info *info) {
    return info->kind == AE_DEVICE_CPU ? info->runtime == AE_RUNTIME_POCL || info->runtime == AE_RUNTIME_INTEL
                                       : ae_has_tensor_cores(info);
}

static const ae_engine *engine_for(const ae_device_info *info, ae_engine_choice choice) {
    const ae_engine *fused = info->kind == AE_DEVICE_CPU ? &AE_FUSED_CPU_ENGINE : &AE_FUSED_GPU_ENGINE;
    const bool use_fused = choice == AE_ENGINE_AUTO
                               ? fused_is_known_better(info) && fused->supports(info, AE_FP32)
                               : choice == AE_ENGINE_FUSED;
    return use_fused ? fused : &AE_CLBLAST_ENGINE;
}

bool ae_device_offers(const ae_device_info *info, ae_engine_choice engine, ae_precision precision) {
    return !info->too_old && engine_for(info, engine)->supports(info, precision);
}

static bool choose(ae_compute *compute, const ae_device_info *info, ae_compute_options options,
                   ae_error *error) {
    if (options.engine == AE_ENGINE_FUSED && !ae_device_offers(info, AE_ENGINE_FUSED, AE_FP32))
        return ae_fail(error, AE_BAD_INPUT,
                       "%s lacks the fused engine, which needs a CPU with a driver other than rusticl, or a "
                       "GPU with 38 KiB of local memory and groups of 256 work items; set device.engine to "
                       "auto",
                       info->name);
    compute->engine = engine_for(info, options.engine);
    compute->precision = options.precision;
    if (options.precision == AE_FASTEST)
        compute->precision = compute->engine->fastest(info);
    if (!compute->engine->supports(info, compute->precision))
        return ae_fail(error, AE_BAD_INPUT,
                       "the %s engine lacks %s on %s; set device.precision to fp32 or fastest, or see what "
                       "`aetrain devices` lists",
                       compute->engine->name, ae_precision_name(options.precision), info->name);
    return true;
}

bool ae_compute_open(ae_compute *compute, const ae_device_info *info, ae_compute_options options,
                     ae_error *error) {
    *compute = (ae_compute){0};
    return choose(compute, info, options, error) && ae_compute_start(compute, info, options, error);
}
