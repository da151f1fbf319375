#include "base/worker.h"

#include "base/locale.h"

static void *serve(void *argument) {
    AE_USE_PLAIN_LOCALE;
    ae_worker *worker = argument;
    pthread_mutex_lock(&worker->lock);
    while (worker->task || !worker->closing) {
        if (!worker->task) {
            pthread_cond_wait(&worker->changed, &worker->lock);
            continue;
        }
        pthread_mutex_unlock(&worker->lock);
        worker->task(worker->user);
        pthread_mutex_lock(&worker->lock);
        worker->task = NULL;
        pthread_cond_signal(&worker->changed);
    }
    pthread_mutex_unlock(&worker->lock);
    return NULL;
}

void ae_worker_start(ae_worker *worker, ae_task_function *task, void *user) {
    if (!worker->has_thread) {
        *worker = (ae_worker){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
        worker->has_thread = pthread_create(&worker->thread, NULL, serve, worker) == 0;
    }
    if (!worker->has_thread) {
        task(user);
        return;
    }
    pthread_mutex_lock(&worker->lock);
    worker->task = task;
    worker->user = user;
    pthread_mutex_unlock(&worker->lock);
    pthread_cond_signal(&worker->changed);
}

void ae_worker_wait(ae_worker *worker) {
    if (!worker->has_thread)
        return;
    pthread_mutex_lock(&worker->lock);
    while (worker->task)
        pthread_cond_wait(&worker->changed, &worker->lock);
    pthread_mutex_unlock(&worker->lock);
}

void ae_worker_close(ae_worker *worker) {
    if (!worker->has_thread)
        return;
    pthread_mutex_lock(&worker->lock);
    worker->closing = true;
    pthread_mutex_unlock(&worker->lock);
    pthread_cond_signal(&worker->changed);
    pthread_join(worker->thread, NULL);
    pthread_cond_destroy(&worker->changed);
    pthread_mutex_destroy(&worker->lock);
    *worker = (ae_worker){0};
}

void ae_run_together(ae_task_function *task, void *items, size_t size, size_t count) {
    ae_worker workers[AE_MOST_TOGETHER] = {{0}};
    for (size_t i = 1; i < count; i++)
        ae_worker_start(&workers[i], task, (char *)items + i * size);
    if (count)
        task(items);
    for (size_t i = 1; i < count; i++)
        ae_worker_close(&workers[i]);
}
