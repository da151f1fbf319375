#include "run/device_session.h"

#include "base/memory.h"
#include "base/notify.h"
#include "engine/choice.h"
#include "run/ranks.h"

static void *open_device(void *argument) {
    ae_device_session *session = argument;
    const ae_config *config = session->config;
    const ae_compute_options options = {
        (ae_engine_choice)ae_config_whole(config, AE_KEY_ENGINE),
        (ae_precision)ae_config_whole(config, AE_KEY_PRECISION), ae_config_whole(config, AE_KEY_PROFILE),
        ae_config_is_default(config, AE_KEY_MEMORY) ? 0 : ae_config_whole(config, AE_KEY_MEMORY)};
    const char *select = ae_config_text(config, AE_KEY_SELECT);
    ae_device_list list;
    const ae_device_info *info =
        ae_discover(&list, &session->failure)
            ? ae_choose_device(&list, select, ae_joined_ranks().local_rank, &session->failure)
            : NULL;
    session->opened = info && ae_compute_open(&session->compute, info, options, &session->failure);
    if (session->opened && info->kind != AE_DEVICE_GPU && ae_names_match(select, "auto"))
        session->advice = ae_hidden_gpu_advice(&list);
    return NULL;
}

void ae_device_session_start(ae_device_session *session, const ae_config *config) {
    *session = (ae_device_session){.config = config};
    session->opening = pthread_create(&session->thread, NULL, open_device, session) == 0;
    if (!session->opening)
        open_device(session);
}

static void wait_for_device(ae_device_session *session) {
    if (session->opening)
        pthread_join(session->thread, NULL);
    session->opening = false;
}

bool ae_device_session_ready(ae_device_session *session, bool training, const ae_listener *listener,
                             ae_error *error) {
    wait_for_device(session);
    if (!session->opened) {
        *error = session->failure;
        return false;
    }
    const ae_compute *compute = &session->compute;
    return (!session->advice || ae_say(listener, error, "%s", session->advice)) &&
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

void ae_device_session_close(ae_device_session *session, const ae_listener *listener) {
    wait_for_device(session);
    ae_error ignored;
    if (session->compute.waits_timed_out)
        ae_say(listener, &ignored,
               "note: a wait on the GPU timed out, so this run used separate launches. That is slower, and "
               "gives the same result.");
    if (session->compute.sm_90a_refused)
        ae_say(listener, &ignored,
               "note: the driver refused the kernels for Hopper, so this run used those for other NVIDIA "
               "cards, which are slower. The cause: %s",
               session->compute.refusal);
    if (session->compute.queue.profile)
        tell_profile(&session->compute.queue, listener);
    ae_compute_close(&session->compute);
}
