/* The micro-kernel for AVX-512's bf16 instructions. src/engine/cpu/microkernel.h has the contract. */
#ifndef __OPENCL_VERSION__

/* The instructions go in as inline assembly, which PoCL accepts. */
static bool has_avx512_bf16(const ae_device_info *device) {
#ifdef __x86_64__
    return device->runtime == AE_RUNTIME_POCL && __builtin_cpu_supports("avx512bf16");
#else
    (void)device;
    return false;
#endif
}

/* On Intel's processors the instruction is slower than the two fp32 ones that it replaces. */
static bool is_not_intel(const ae_device_info *device) {
    return !strstr(device->name, "Intel");
}

static const ae_microkernel AVX512_BF16 = {
    .name = "avx512_bf16",
    .files = {"cpu/microkernels/avx512_bf16.cl", "cpu/avx512_rounding.cl"},
    .precision = AE_BF16,
    .tiling = &AE_REGISTER_TILING,
    .lanes = 16,
    .runs_on = has_avx512_bf16,
    .beats_fp32 = is_not_intel};

#else

#define WORD_DEPTH 2

INLINE floatv multiply_add(floatv sum, floatv a, floatv b) {
    __asm__("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

#endif
