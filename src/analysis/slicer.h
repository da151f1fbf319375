/* Cuts a kernel's work into launches of a few tenths of a second at most, which is short enough for a
 * display's watchdog, and hears the listener after each, so that Ctrl-C works.
 *
 * The work is a rectangle of items by steps. An item's steps run in order, and what it carries from one to
 * the next stays in a buffer, so no result depends on the cuts. */
#ifndef AE_ANALYSIS_SLICER_H
#define AE_ANALYSIS_SLICER_H

#include "base/notify.h"
#include "engine/compute.h"

/* Costs count words that are read one after another. A read from anywhere costs as much as a cache line. */
enum { AE_SCATTERED_READ = 16 };

typedef struct {
    ae_compute *compute;
    size_t item_budget, launch_budget; /* the most that one item, and all of them, may cost in a launch */
    const ae_progress *progress;
    size_t done; /* what the listener is told. The caller keeps it current */
} ae_slicer;

/* `progress` must outlive it. */
ae_slicer ae_slicer_for(ae_compute *compute, const ae_progress *progress);

typedef struct {
    size_t items, steps;
    size_t step_cost;  /* at worst */
    size_t start_cost; /* of an item, in each launch */
} ae_work;

/* Runs the work, and waits for it. The kernel's first argument is its slice, as cl/analysis/ivf_index.cl
 * declares that, and `arguments` are the others. `label` names the launches in a profile. */
bool ae_slicer_run(const ae_slicer *slicer, const ae_kernel *kernel, const ae_argument *arguments,
                   size_t count, ae_work work, const char *label, ae_error *error);

#endif
