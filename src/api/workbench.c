#include "api/workbench.h"

#include "api/ranks.h"
#include "base/memory.h"
#include "base/notify.h"

const char *ae_version(void) {
    return AE_VERSION;
}

void ae_shutdown(void) {
    if (!ae_drivers_are_lost())
        ae_device_close_all();
}

static void *open_device(void *argument) {
    ae_workbench *bench = argument;
    const ae_config *config = bench->config;
    const ae_compute_options options = {
        (ae_engine_choice)ae_config_whole(config, AE_KEY_ENGINE),
        (ae_precision)ae_config_whole(config, AE_KEY_PRECISION), ae_config_whole(config, AE_KEY_PROFILE),
        ae_config_is_default(config, AE_KEY_MEMORY) ? 0 : ae_config_whole(config, AE_KEY_MEMORY)};
    const char *select = ae_config_text(config, AE_KEY_SELECT);
    ae_device_list list;
    const ae_device_info *info =
        ae_discover(&list, &bench->failure)
            ? ae_choose_device(&list, select, ae_joined_team().local_rank, &bench->failure)
            : NULL;
    bench->opened = info && ae_compute_open(&bench->compute, info, options, &bench->failure);
    if (bench->opened && info->kind != AE_DEVICE_GPU && ae_names_match(select, "auto"))
        bench->advice = ae_hidden_gpu_advice(&list);
    return NULL;
}

void ae_workbench_start(ae_workbench *bench, const ae_config *config) {
    *bench = (ae_workbench){.config = config};
    bench->opening = pthread_create(&bench->thread, NULL, open_device, bench) == 0;
    if (!bench->opening)
        open_device(bench);
}

static void wait_for_device(ae_workbench *bench) {
    if (bench->opening)
        pthread_join(bench->thread, NULL);
    bench->opening = false;
}

bool ae_workbench_ready(ae_workbench *bench, bool training, const ae_listener *listener, ae_error *error) {
    wait_for_device(bench);
    if (!bench->opened) {
        *error = bench->failure;
        return false;
    }
    const ae_compute *compute = &bench->compute;
    return (!bench->advice || ae_say(listener, error, "%s", bench->advice)) &&
           ae_say(listener, error, "device: %s, %s engine, %s", ae_compute_device(compute)->name,
                  ae_compute_engine_name(compute),
                  ae_precision_name(training ? compute->precision : AE_FP32));
}

static void tell_profile(ae_queue *queue, const ae_listener *listener) {
    ae_error ignored;
    char *table = ae_queue_finish(queue, &ignored)
                      ? ae_write_string(ae_profile_write, queue->profile, NULL, &ignored)
                      : NULL;
    if (table)
        ae_notify(listener, &(ae_event){.kind = AE_EVENT_PROFILE, .text = table}, &ignored);
    free(table);
}

void ae_workbench_close(ae_workbench *bench, const ae_listener *listener) {
    wait_for_device(bench);
    ae_error ignored;
    if (bench->compute.waits_timed_out)
        ae_say(listener, &ignored,
               "note: a wait on the GPU timed out, so this run used separate launches. That is slower, and "
               "gives the same result.");
    if (bench->compute.queue.profile)
        tell_profile(&bench->compute.queue, listener);
    ae_compute_close(&bench->compute);
}
