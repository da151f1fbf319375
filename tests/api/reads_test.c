/* How often a table is read. inotify counts its opens, and the kernel's count of bytes shows a rewind too. */
#include <sys/inotify.h>
#include <unistd.h>

#include "support.h"

enum { ROWS = 2000, PADDING = 4000 };

#define COLUMNS "data.id", "id", "data.label", "kind", "data.ignore", "note"
#define BRIEFLY                                                                                              \
    COLUMNS, "data.train", "t.csv", "data.validation", "0.2", "network.layers", "2", "pretrain.epochs", "1", \
        "finetune.epochs", "1"

/* The notes make the table far larger than anything else that a call reads. */
static void write_table(void) {
    FILE *file = fopen("t.csv", "w");
    fputs("id,a,b,colour,kind,note\n", file);
    for (size_t i = 0; i < ROWS; i++)
        fprintf(file, "r%zu,%zu,%s,%s,%s,n%0*zu\n", i, i % 7, i % 9 ? "1.5" : "", i % 3 ? "red" : "blue",
                i % 5 ? "ok" : "bad", PADDING, i);
    ck_assert_int_eq(fclose(file), 0);
}

static size_t bytes_read(void) {
    return strtoull(read_text("/proc/thread-self/io") + strlen("rchar:"), NULL, 10);
}

/* Closes are watched too, because inotify merges equal events that follow each other. */
static size_t count_opens(int watcher) {
    size_t opens = 0;
    for (struct inotify_event event; read(watcher, &event, sizeof event) > 0;)
        opens += (event.mask & IN_OPEN) != 0;
    return opens;
}

static ae_status train(void) {
    return run_config(NULL, "run", AE_TRAIN_FORCE, NULL, SETTINGS(BRIEFLY));
}

static ae_status train_classifier(void) {
    return run_config(NULL, "other", AE_TRAIN_FORCE, NULL, SETTINGS(BRIEFLY, "network.classifier", "yes"));
}

static ae_status score(void) {
    return apply(ae_score, "t.csv", "out.csv", NULL);
}

static ae_status score_with_other_identifiers(void) {
    return apply(ae_score, "t.csv", "out.csv", SETTINGS("data.id", "colour"));
}

static ae_status impute(void) {
    return apply(ae_impute, "t.csv", "out.csv", SETTINGS("apply.refine_steps", "1"));
}

static ae_status fit_with_a_proposal(void) {
    ae_data *data;
    ae_model *model;
    API_OK(ae_data_open(NULL, "t.csv", &data, &error));
    ae_result_destroy(result);
    const ae_config *config =
        make_config(NULL, SETTINGS(COLUMNS, "pretrain.epochs", "1", "finetune.epochs", "1"));
    const ae_status status = ae_fit(config, data, NULL, AE_FIT_PROPOSE, NULL, &model, &result, &error);
    ck_assert(status != AE_OK || ae_result_number(result, "validation_rows") > 0);
    ae_model_destroy(model);
    ae_data_destroy(data);
    return status;
}

static ae_status (*const CALLS[])(void) = {train, fit_with_a_proposal,          train_classifier,
                                           score, score_with_other_identifiers, impute};

TESTS(a_call_reads_a_table_at_most_twice, AE_COUNT(CALLS)) {
    /* The first round loads the driver and the kernels. Rewriting the table makes a cached copy stale. */
    write_table();
    API_OK(train());
    API_OK(CALLS[_i]());
    write_table();
    const int watcher = inotify_init1(IN_NONBLOCK);
    ck_assert_int_ge(inotify_add_watch(watcher, "t.csv", IN_OPEN | IN_CLOSE), 0);
    const size_t before = bytes_read();
    API_OK(CALLS[_i]());
    ck_assert_double_eq_tol((double)(bytes_read() - before) / (ROWS * PADDING), 2, 0.2);
    ck_assert_uint_eq(count_opens(watcher), 2);
    close(watcher);
}
