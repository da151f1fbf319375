#include "engine/clblast/tuning.h"

#include <string.h>

#include "base/memory.h"

#include <clblast_c.h>

enum { MOST_PARAMETERS = 16 };

/* The kinds of device, as bits. A CPU's bit is its vector width. */
enum { NVIDIA = 1, NARROW = 4, AVX2 = 8, AVX512 = 16, CPU = NARROW | AVX2 | AVX512 };

typedef struct {
    unsigned devices;
    const char *kernel;
    const char *const *names; /* ends with NULL */
    size_t values[MOST_PARAMETERS];
} tuning;

static const char *const ROUTINE[] = {"XGEMM_MIN_INDIRECT_SIZE", NULL};
static const char *const XGEMM[] = {"GEMMK", "KREG", "KWG", "KWI",  "MDIMA", "MDIMC", "MWG", "NDIMB", "NDIMC",
                                    "NWG",   "SA",   "SB",  "STRM", "STRN",  "VWM",   "VWN", NULL};
static const char *const DIRECT[] = {"KWID", "MDIMAD", "MDIMCD", "NDIMBD", "NDIMCD", "PADA",
                                     "PADB", "VWMD",   "VWND",   "WGD",    NULL};
static const char *const PAD[] = {"PAD_DIMX", "PAD_DIMY", "PAD_WPTX", "PAD_WPTY", NULL};
static const char *const TRANSPOSE[] = {"TRA_DIM", "TRA_PAD", "TRA_SHUFFLE", "TRA_WPT", NULL};
static const char *const PAD_TRANSPOSE[] = {"PADTRA_PAD", "PADTRA_TILE", "PADTRA_WPT", NULL};

/* On a CPU, each work item holds a tile that fills the registers, and no local memory is used. */
static const tuning TUNINGS[] = {
    {CPU, "GemmRoutine", ROUTINE, {1}},
    {AVX512, "Xgemm", XGEMM, {0, 1, 16, 1, 1, 1, 32, 1, 1, 8, 0, 0, 0, 0, 16, 1}},
    {AVX2, "Xgemm", XGEMM, {1, 2, 1, 1, 1, 1, 24, 6, 6, 24, 0, 0, 0, 0, 8, 1}},
    {NARROW, "Xgemm", XGEMM, {0, 1, 16, 1, 1, 1, 8, 1, 1, 4, 0, 0, 0, 0, 4, 1}},
    {CPU, "Pad", PAD, {64, 1, 1, 1}},
    {CPU, "Transpose", TRANSPOSE, {4, 0, 0, 4}},
    {CPU, "Padtranspose", PAD_TRANSPOSE, {0, 16, 1}},
    {NVIDIA, "GemmRoutine", ROUTINE, {512}},
    {NVIDIA, "Xgemm", XGEMM, {0, 1, 32, 2, 16, 16, 64, 16, 16, 64, 1, 1, 1, 1, 4, 4}},
    {NVIDIA, "XgemmDirect", DIRECT, {16, 16, 16, 8, 8, 1, 1, 2, 2, 32}},
};

static bool apply(cl_device_id device, const tuning *entry, ae_error *error) {
    const char *names[MOST_PARAMETERS];
    size_t count = 0;
    for (; entry->names[count]; count++)
        names[count] = entry->names[count];
    const CLBlastStatusCode status =
        CLBlastOverrideParameters(device, entry->kernel, CLBlastPrecisionSingle, count, names, entry->values);
    return status == CLBlastSuccess ||
           ae_fail(error, AE_DEVICE, "CLBlast refused the parameters of %s with status %d", entry->kernel,
                   (int)status);
}

bool ae_clblast_tune(ae_device *device, unsigned lanes, ae_error *error) {
    const char *setting = getenv("AETRAIN_CLBLAST_TUNING");
    if (setting && strcmp(setting, "off") == 0)
        return true;
    const unsigned kind = device->info.kind == AE_DEVICE_CPU     ? lanes
                          : device->info.nvidia_capability >= 80 ? NVIDIA
                                                                 : 0;
    bool ok = true;
    pthread_mutex_lock(&device->lock);
    /* CLBlast multiplies lane by lane unless told otherwise, and PoCL 5 then leaves it scalar and 7 times
     * slower. Only the environment can pass this on, and CLBlast needs the spaces. */
    if (kind & CPU && !device->clblast_tuned)
        setenv("CLBLAST_BUILD_OPTIONS", " -DUSE_VECTOR_MAD=1 ", false);
    for (size_t i = 0; ok && !device->clblast_tuned && i < AE_COUNT(TUNINGS); i++)
        ok = !(TUNINGS[i].devices & kind) || apply(device->info.id, &TUNINGS[i], error);
    device->clblast_tuned = ok;
    pthread_mutex_unlock(&device->lock);
    return ok;
}
