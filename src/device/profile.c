#include "device/profile.h"

#include <string.h>

#include "base/memory.h"

enum { MAX_LABELS = 512, MAX_PENDING = 4096, LABEL_BYTES = 64 };

typedef struct {
    char label[LABEL_BYTES];
    size_t launches;
    double queued, running; /* seconds */
} total;

typedef struct {
    total *sum;
    cl_event marker, last;
} launch;

struct ae_profile {
    total totals[MAX_LABELS];
    size_t total_count;
    launch pending[MAX_PENDING];
    size_t pending_count;
};

ae_profile *ae_profile_create(ae_error *error) {
    return ae_alloc(1, sizeof(ae_profile), error);
}

static void release_pending(ae_profile *profile) {
    for (size_t i = 0; i < profile->pending_count; i++) {
        if (profile->pending[i].marker)
            clReleaseEvent(profile->pending[i].marker);
        clReleaseEvent(profile->pending[i].last);
    }
    profile->pending_count = 0;
}

void ae_profile_destroy(ae_profile *profile) {
    if (profile)
        release_pending(profile);
    free(profile);
}

static total *total_for(ae_profile *profile, const char *label) {
    if (profile->total_count >= MAX_LABELS - 1)
        label = "all others";
    for (size_t i = 0; i < profile->total_count; i++)
        if (strncmp(profile->totals[i].label, label, LABEL_BYTES - 1) == 0)
            return &profile->totals[i];
    total *added = &profile->totals[profile->total_count++];
    snprintf(added->label, sizeof added->label, "%s", label);
    return added;
}

bool ae_profile_add(ae_profile *profile, const char *label, cl_event marker, cl_event last, ae_error *error) {
    profile->pending[profile->pending_count++] = (launch){total_for(profile, label), marker, last};
    return profile->pending_count < MAX_PENDING || ae_profile_collect(profile, error);
}

static bool read_clock(cl_event event, cl_profiling_info moment, cl_ulong *nanoseconds, ae_error *error) {
    return AE_CL(error, clGetEventProfilingInfo, event, moment, sizeof *nanoseconds, nanoseconds, NULL);
}

static bool add_to_total(const launch *item, ae_error *error) {
    cl_event first = item->marker ? item->marker : item->last;
    cl_ulong queued, start, end;
    if (!(AE_CL(error, clWaitForEvents, 1, &item->last) &&
          read_clock(first, CL_PROFILING_COMMAND_QUEUED, &queued, error) &&
          read_clock(first, CL_PROFILING_COMMAND_START, &start, error) &&
          read_clock(item->last, CL_PROFILING_COMMAND_END, &end, error)))
        return false;
    item->sum->launches++;
    item->sum->queued += 1e-9 * (double)(cl_long)(start - queued);
    item->sum->running += 1e-9 * (double)(cl_long)(end - start);
    return true;
}

bool ae_profile_collect(ae_profile *profile, ae_error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < profile->pending_count; i++)
        ok = add_to_total(&profile->pending[i], error);
    release_pending(profile);
    return ok;
}

static int longest_first(const void *a, const void *b) {
    const double first = ((const total *)a)->running, second = ((const total *)b)->running;
    return (first < second) - (first > second);
}

bool ae_profile_write(FILE *stream, const void *profile, ae_error *error) {
    (void)error;
    const size_t count = ((const ae_profile *)profile)->total_count;
    total sorted[MAX_LABELS];
    memcpy(sorted, ((const ae_profile *)profile)->totals, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, longest_first);

    double all = 0;
    for (size_t i = 0; i < count; i++)
        all += sorted[i].running;
    fprintf(stream, "%-52s %9s %12s %12s %9s %6s\n", "kernel", "launches", "queue us", "run us", "total s",
            "share");
    for (const total *row = sorted; row < sorted + count; row++) {
        const double each = 1e6 / (double)ae_max(row->launches, 1);
        fprintf(stream, "%-52s %9zu %12.1f %12.1f %9.3f %5.1f%%\n", row->label, row->launches,
                row->queued * each, row->running * each, row->running,
                all > 0 ? 100 * row->running / all : 0);
    }
    return true;
}
