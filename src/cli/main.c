/* The aetrain command. It sees the library through aetrain.h alone. */
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/progress.h"

static volatile sig_atomic_t caught_signal;
static int rank, ranks = 1;
static bool trains;

/* `timeout` and job schedulers send one signal twice, so a second counts only if it comes a little later. */
static void note_signal(int number) {
    const char *notice = trains ? "\naetrain: saving a checkpoint; a second signal kills at once\n"
                                : "\naetrain: stopping; a second signal kills at once\n";
    static atomic_llong first_time;
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    const long long now = 1 + 1000LL * clock.tv_sec + clock.tv_nsec / 1000000;
    long long earlier = 0;
    if (atomic_compare_exchange_strong(&first_time, &earlier, now)) {
        caught_signal = number;
        const ssize_t written = write(STDERR_FILENO, notice, rank ? 0 : strlen(notice));
        (void)written;
    } else if (now - earlier > 300) {
        _exit(128 + number);
    }
}

/* The first signal stops the work at the next event, or lets finished work be saved. */
static void catch_signals(void) {
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

typedef struct {
    progress display;
    bool writes; /* something that a signal must not leave half done */
    bool catching;
} audience;

/* Until the data is read there is nothing to save. LLVM, inside PoCL, installs its own handlers while it
 * compiles, so ours are installed again when the first steps are done. */
static int notify(const ae_event *event, void *user) {
    audience *self = user;
    if (self->writes && !self->catching && !caught_signal) {
        self->catching = !event->text;
        catch_signals();
    }
    return progress_notify(event, &self->display) || (caught_signal && !event->text);
}

static ae_status train(const arguments *given, const ae_config *config, const ae_listener *listener,
                       ae_result **result, ae_error *error) {
    const char *name = basename(given->operands[0]), *dot = strrchr(name, '.');
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "runs/%.*s",
             (int)(dot && dot != name ? (size_t)(dot - name) : strlen(name)), name);
    return ae_train(config, given->output ? given->output : folder,
                    (given->force ? AE_TRAIN_FORCE : 0U) | (given->resume ? AE_TRAIN_RESUME : 0U), listener,
                    result, error);
}

static ae_status use_model(const arguments *given, const ae_config *config, const ae_listener *listener,
                           ae_result **result, ae_error *error) {
    static ae_application *const WRITERS[] = {
        [ENCODE] = ae_encode,         [DECODE] = ae_decode,     [RECONSTRUCT] = ae_reconstruct,
        [IMPUTE] = ae_impute,         [SCORE] = ae_score,       [CLASSIFY] = ae_classify,
        [LIKELIHOOD] = ae_likelihood, [INDEX] = ae_index_build, [CALIBRATE] = ae_calibrate};
    ae_model *model = NULL;
    ae_data *data = NULL;
    ae_status status = ae_model_load(given->operands[0], &model, error);
    if (status == AE_OK && given->operands[1])
        status = given->command == DECODE ? ae_data_open(config, given->operands[1], &data, error)
                                          : ae_data_open_for(config, model, given->operands[1], &data, error);
    if (status == AE_OK && given->command == EXPORT)
        status = ae_export(config, model, given->output, result, error);
    else if (status == AE_OK && given->command == SAMPLE)
        status = ae_sample(config, model, given->output, listener, result, error);
    else if (status == AE_OK && given->command == EVAL)
        status = ae_evaluate(config, model, data, listener, result, error);
    else if (status == AE_OK)
        status = WRITERS[given->command](config, model, data, given->output, listener, result, error);
    ae_data_destroy(data);
    ae_model_destroy(model);
    return status;
}

static ae_status search(const arguments *given, const ae_config *config, const ae_listener *listener,
                        ae_result **result, ae_error *error) {
    ae_index *index = NULL;
    ae_data *queries = NULL;
    ae_status status = ae_index_load(given->operands[0], &index, error);
    if (status == AE_OK)
        status = ae_data_open_for(config, ae_index_model(index), given->operands[1], &queries, error);
    if (status == AE_OK)
        status = ae_search(config, index, queries, given->output, listener, result, error);
    ae_data_destroy(queries);
    ae_index_destroy(index);
    return status;
}

static ae_status dispatch(const arguments *given, const ae_config *config, const ae_listener *listener,
                          ae_result **result, ae_error *error) {
    switch (given->command) {
    case INIT:
        return ae_init(config, given->operands[0], given->output, given->force ? AE_INIT_FORCE : 0, listener,
                       result, error);
    case TRAIN:
        return train(given, config, listener, result, error);
    case SEARCH:
        return search(given, config, listener, result, error);
    case REPORT:
        return ae_report(config, given->operands[0], listener, result, error);
    case DEVICES:
        return ae_devices(result, error);
    case CHECK:
        return ae_check(config, listener, result, error);
    case BENCH:
        return ae_bench(config, given->operands[0], listener, result, error);
    default:
        return use_model(given, config, listener, result, error);
    }
}

static ae_status run(const arguments *given, ae_result **result, ae_error *error) {
    audience self = {progress_start(given->quiet || rank > 0),
                     trains || (given->output && given->command != INIT), false};
    ae_config *config;
    ae_status status = ae_config_create(&config, error);
    if (status == AE_OK && trains)
        status = ae_config_load(config, given->operands[0], error);
    for (size_t i = 0; status == AE_OK && i < given->setting_count; i++)
        status = ae_config_set(config, given->settings[i].key, given->settings[i].value, error);
    if (status == AE_OK)
        status = dispatch(given, config, &(ae_listener){notify, &self}, result, error);
    progress_clear(&self.display);
    ae_config_destroy(config);
    return status;
}

/* Ranks mostly fail alike, and the first to report ends them all. So rank 0 gets a start. */
static int fail(const ae_error *error) {
    if (error->status == AE_CANCELLED) {
        if (!rank)
            fprintf(stderr, "aetrain: interrupted. %s\n",
                    trains ? "A checkpoint is saved: add --resume to go on" : "Nothing was written");
        return 128 + (caught_signal ? caught_signal : SIGTERM);
    }
    const int code = error->status == AE_BAD_INPUT ? 2 : 1;
    if (ranks == 1) {
        fprintf(stderr, "aetrain: %s\n", error->message);
        return code;
    }
    sleep(rank ? 1 : 0);
    fprintf(stderr, "aetrain: rank %d: %s\n", rank, error->message);
    ae_ranks_leave(code);
    return code;
}

static int print(const char *text) {
    if (fputs(text, stdout) != EOF && fflush(stdout) == 0)
        return 0;
    fprintf(stderr, "aetrain: cannot write the result: %s\n", strerror(errno));
    return 1;
}

int main(int argc, char **argv) {
    arguments given;
    ae_error error;
    ae_result *result = NULL;
    if (ae_serve_as_compiler(argc, argv))
        return 0;
    if (!parse_arguments(argc, argv, &given, &error))
        return fail(&error);
    if (given.command == HELP || given.command == VERSION)
        return print(given.command == HELP ? USAGE : "aetrain " AE_VERSION "\n");
    trains = given.command == TRAIN;
    if (trains && ae_ranks_join(&rank, &ranks, &error) != AE_OK)
        return fail(&error);
    int code = run(&given, &result, &error) != AE_OK ? fail(&error)
               : rank                                ? 0
                      : print(given.json ? ae_result_json(result) : ae_result_text(result));
    if (code == 0 && given.command == CHECK && ae_result_number(result, "failed") > 0)
        code = 1;
    ae_result_destroy(result);
    ae_ranks_leave(0);
    ae_shutdown();
    return caught_signal ? 128 + caught_signal : code;
}
