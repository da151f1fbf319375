#include "base/worker.h"

#include "support.h"

static void count_up(void *count) {
    ++*(size_t *)count;
}

TEST(a_worker_runs_each_task_once_and_finishes_the_last_before_it_closes) {
    ae_worker worker = {0};
    size_t count = 0;
    for (size_t i = 0; i < 1000; i++) {
        ae_worker_wait(&worker);
        ck_assert_uint_eq(count, i);
        ae_worker_start(&worker, count_up, &count);
    }
    ae_worker_close(&worker);
    ck_assert_uint_eq(count, 1000);
}

TEST(tasks_that_run_together_each_get_their_own_item) {
    size_t counts[] = {0, 10, 20, 30};
    ae_run_together(count_up, counts, sizeof *counts, 3);
    ck_assert_mem_eq(counts, ((size_t[]){1, 11, 21, 30}), sizeof counts);
}
