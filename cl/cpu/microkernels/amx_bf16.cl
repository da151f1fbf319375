/* The micro-kernel for Intel's matrix units (AMX), in bf16. src/engine/cpu/microkernel.h has the contract. */
#ifndef __OPENCL_VERSION__

#if defined(__x86_64__) && defined(__linux__)
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

/* Linux lends a process the tile registers only once it has asked. It refuses if some thread's signal stack
 * is too small to save them, and another micro-kernel is then taken. */
static bool has_amx_bf16(const ae_device_info *device) {
#if defined(__x86_64__) && defined(__linux__)
    enum { AMX_BF16_AND_TILE = 1 << 22 | 1 << 24, REQUEST_PERMISSION = 0x1023, TILE_DATA = 18 };
    unsigned eax, ebx, ecx, edx;
    return device->runtime == AE_RUNTIME_POCL && __builtin_cpu_supports("avx512bf16") &&
           __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) &&
           (edx & AMX_BF16_AND_TILE) == AMX_BF16_AND_TILE &&
           syscall(SYS_arch_prctl, REQUEST_PERMISSION, TILE_DATA) == 0;
#else
    (void)device;
    return false;
#endif
}

static const ae_microkernel AMX_BF16 = {.name = "amx_bf16",
                                        .files = {"cpu/microkernels/amx_bf16.cl", "cpu/avx512_rounding.cl"},
                                        .precision = AE_BF16,
                                        .tiling = &AE_MATRIX_TILING,
                                        .lanes = 16,
                                        .runs_on = has_amx_bf16,
                                        .beats_fp32 = has_amx_bf16};

#else

#define WORD_DEPTH 2

/* The compiler knows nothing of the tile registers, so they keep their values between these. */
#define TILE_REGISTERS
#define TILE_MOVE(instruction, address, pitch)                                                               \
    __asm__ volatile(instruction : : "r"(address), "r"((long)(pitch)) : "memory")
#define TILE_LOAD(tile, address, pitch) TILE_MOVE("tileloadd (%0,%1,1), %%tmm" #tile, address, pitch)
#define TILE_STREAM(tile, address, pitch) TILE_MOVE("tileloaddt1 (%0,%1,1), %%tmm" #tile, address, pitch)
#define TILE_STORE(tile, address, pitch) TILE_MOVE("tilestored %%tmm" #tile ", (%0,%1,1)", address, pitch)
#define TILE_ZERO(tile) __asm__ volatile("tilezero %%tmm" #tile : :)
#define TILE_DOT(sums, a, b) __asm__ volatile("tdpbf16ps %%tmm" #b ", %%tmm" #a ", %%tmm" #sums : :)

/* Makes all eight registers 16 rows of 64 bytes, and zeroes them. */
APART void start_multiplying(void) {
    enum { PALETTE = 0, ROW_BYTES = 16, ROWS = 48 };
    uchar configuration[64] __attribute__((aligned(64))) = {0};
    configuration[PALETTE] = 1;
    for (uint tile = 0; tile < 8; tile++) {
        configuration[ROW_BYTES + 2 * tile] = 64;
        configuration[ROWS + tile] = 16;
    }
    __asm__ volatile("ldtilecfg (%0)" : : "r"(configuration) : "memory");
}

/* Released registers cost nothing when the thread is switched out. */
APART void stop_multiplying(void) {
    __asm__ volatile("tilerelease" : :);
}

#endif
