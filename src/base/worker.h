/* A thread that runs one task at a time for its owner. It starts with the first task, and sleeps between
 * tasks. Where no thread can be had, the owner runs each task itself, so nothing here fails. */
#ifndef AE_BASE_WORKER_H
#define AE_BASE_WORKER_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/resources.h"

typedef void ae_task_function(void *user);

/* Start it zeroed. It must stay where it is from its first task until it is closed. */
typedef struct {
    bool has_thread;
    pthread_t thread;
    pthread_mutex_t lock; /* guards the fields below */
    pthread_cond_t changed;
    ae_task_function *task; /* NULL while it is idle */
    void *user;
    bool closing;
} ae_worker;

/* The worker must be idle: new, or waited for. */
void ae_worker_start(ae_worker *worker, ae_task_function *task, void *user);

/* Both return when the task is done, if there is one. */
void ae_worker_wait(ae_worker *worker);
void ae_worker_close(ae_worker *worker);

/* Calls `task` for each of up to AE_MOST_TOGETHER items of `size` bytes, side by side, and waits for them.
 * The first is the caller's own. More than ae_processor_count() gain nothing. */
enum { AE_MOST_TOGETHER = 8 };
void ae_run_together(ae_task_function *task, void *items, size_t size, size_t count);

#endif
