#include "cli/arguments.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *name, *operands;
    int fewest, most;
    enum { NO_OUTPUT, MAY_WRITE, MUST_WRITE } output;
} COMMANDS[COMMAND_COUNT] = {
    [TRAIN] = {"train", "CONFIG.ini", 1, 1, MAY_WRITE},
    [INIT] = {"init", "DATA -o CONFIG.ini", 1, 1, MUST_WRITE},
    [ENCODE] = {"encode", "MODEL DATA -o OUT", 2, 2, MUST_WRITE},
    [DECODE] = {"decode", "MODEL CODES -o OUT", 2, 2, MUST_WRITE},
    [RECONSTRUCT] = {"reconstruct", "MODEL DATA -o OUT", 2, 2, MUST_WRITE},
    [IMPUTE] = {"impute", "MODEL DATA -o OUT", 2, 2, MUST_WRITE},
    [SCORE] = {"score", "MODEL DATA -o OUT.csv", 2, 2, MUST_WRITE},
    [CALIBRATE] = {"calibrate", "MODEL DATA -o MODEL", 2, 2, MUST_WRITE},
    [CLASSIFY] = {"classify", "MODEL DATA -o OUT.csv", 2, 2, MAY_WRITE},
    [LIKELIHOOD] = {"likelihood", "MODEL DATA", 2, 2, MAY_WRITE},
    [SAMPLE] = {"sample", "MODEL -n N -o OUT", 1, 1, MUST_WRITE},
    [EXPORT] = {"export", "MODEL --format raw|npy|onnx -o OUT", 1, 1, MUST_WRITE},
    [INDEX] = {"index", "MODEL DATA -o INDEX", 2, 2, MUST_WRITE},
    [SEARCH] = {"search", "INDEX QUERIES -o OUT.csv", 2, 2, MUST_WRITE},
    [EVAL] = {"eval", "MODEL DATA", 2, 2, NO_OUTPUT},
    [REPORT] = {"report", "RUN", 1, 1, NO_OUTPUT},
    [DEVICES] = {"devices", "no arguments", 0, 0, NO_OUTPUT},
    [CHECK] = {"check", "no arguments", 0, 0, NO_OUTPUT},
    [BENCH] = {"bench", "at most one JOB", 0, 1, NO_OUTPUT},
};

enum {
    FORCE = 256,
    RESUME,
    SET,
    JSON,
    SHOW_VERSION,
    DEVICE,
    PROFILE,
    REFINE,
    PACKED,
    QUANTILE,
    THRESHOLD,
    LABELS,
    ANOMALOUS,
    NEIGHBOURS,
    EXACT,
    RBM,
    PARTITION,
    SAMPLES,
    MEANS,
    FORMAT,
    PART,
    DRAWS,
    SCORE_REPORT,
    METRIC,
    OPTION_END
};

/* The options from DEVICE on stand for keys. Each is for the commands whose bits it has. */
static const struct {
    const char *key;
    unsigned commands;
} SHORTHANDS[OPTION_END - DEVICE] = {
    {"device.select", ~0U},
    {"device.profile", ~0U},
    {"apply.refine", 1 << ENCODE | 1 << RECONSTRUCT},
    {"apply.packed", 1 << ENCODE},
    {"apply.quantile", 1 << SCORE},
    {"apply.threshold", 1 << SCORE},
    {"apply.labels", 1 << SCORE | 1 << CLASSIFY | 1 << INDEX | 1 << SEARCH},
    {"apply.anomalous", 1 << SCORE},
    {"apply.neighbours", 1 << SEARCH},
    {"apply.exact", 1 << SEARCH},
    {"apply.rbm", 1 << LIKELIHOOD | 1 << SAMPLE},
    {"apply.partition", 1 << LIKELIHOOD},
    {"apply.samples", 1 << SAMPLE},
    {"apply.means", 1 << SAMPLE | 1 << IMPUTE},
    {"apply.format", 1 << EXPORT},
    {"apply.part", 1 << EXPORT},
    {"apply.draws", 1 << IMPUTE},
    {"apply.report", 1 << SCORE},
    {"apply.metric", 1 << INDEX | 1 << SEARCH},
};

static const struct option OPTIONS[] = {
    {"output", required_argument, NULL, 'o'},
    {"force", no_argument, NULL, FORCE},
    {"resume", no_argument, NULL, RESUME},
    {"set", required_argument, NULL, SET},
    {"device", required_argument, NULL, DEVICE},
    {"profile", no_argument, NULL, PROFILE},
    {"refine", no_argument, NULL, REFINE},
    {"packed", no_argument, NULL, PACKED},
    {"quantile", required_argument, NULL, QUANTILE},
    {"threshold", required_argument, NULL, THRESHOLD},
    {"labels", required_argument, NULL, LABELS},
    {"anomalous", required_argument, NULL, ANOMALOUS},
    {"neighbours", required_argument, NULL, NEIGHBOURS},
    {"exact", no_argument, NULL, EXACT},
    {"rbm", required_argument, NULL, RBM},
    {"partition", required_argument, NULL, PARTITION},
    {"samples", required_argument, NULL, SAMPLES},
    {"means", no_argument, NULL, MEANS},
    {"format", required_argument, NULL, FORMAT},
    {"part", required_argument, NULL, PART},
    {"draws", required_argument, NULL, DRAWS},
    {"report", required_argument, NULL, SCORE_REPORT},
    {"metric", required_argument, NULL, METRIC},
    {"json", no_argument, NULL, JSON},
    {"quiet", no_argument, NULL, 'q'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, SHOW_VERSION},
    {0},
};

__attribute__((format(printf, 2, 3))) static bool misuse(ae_error *error, const char *format, ...) {
    char problem[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(problem, sizeof problem, format, values);
    va_end(values);
    error->status = AE_BAD_INPUT;
    snprintf(error->message, sizeof error->message, "%s; see `aetrain --help`", problem);
    return false;
}

static bool add_setting(arguments *parsed, const char *key, const char *value, ae_error *error) {
    if (parsed->setting_count == MOST_SETTINGS)
        return misuse(error, "there are more than %d settings", MOST_SETTINGS);
    parsed->settings[parsed->setting_count++] = (setting){key, value};
    return true;
}

static bool add_assignment(arguments *parsed, char *text, ae_error *error) {
    char *equals = strchr(text, '='), *end = equals;
    if (!equals)
        return misuse(error, "--set takes SECTION.KEY=VALUE, not '%s'", text);
    while (end > text && end[-1] == ' ')
        end--;
    *end = '\0';
    return add_setting(parsed, text, equals + 1 + strspn(equals + 1, " "), error);
}

static bool take_option(int option, const char *typed, arguments *parsed, ae_error *error) {
    if (option >= DEVICE)
        return add_setting(parsed, SHORTHANDS[option - DEVICE].key, optarg ? optarg : "yes", error);
    switch (option) {
    case SET:
        return add_assignment(parsed, optarg, error);
    case 'o':
        parsed->output = optarg;
        return true;
    case FORCE:
        return (parsed->force = true);
    case RESUME:
        return (parsed->resume = true);
    case JSON:
        return (parsed->json = true);
    case 'q':
        return (parsed->quiet = true);
    case 'h':
    case SHOW_VERSION:
        parsed->command = option == 'h' ? HELP : VERSION;
        return true;
    case ':':
        return misuse(error, "%s needs a value", typed);
    default:
        return optopt > 0 && optopt < FORCE ? misuse(error, "unknown option -%c", optopt)
                                            : misuse(error, "unknown option %s", typed);
    }
}

static bool is_key_of_training(const char *key) {
    static const char *const SECTIONS[] = {"network.", "masked.", "pretrain.", "finetune."};
    for (size_t i = 0; i < sizeof SECTIONS / sizeof *SECTIONS; i++)
        if (strncasecmp(key, SECTIONS[i], strlen(SECTIONS[i])) == 0)
            return true;
    return false;
}

static bool check_setting(const char *key, command given, ae_error *error) {
    for (size_t i = 0; i < OPTION_END - DEVICE; i++)
        if (key == SHORTHANDS[i].key && !(SHORTHANDS[i].commands >> given & 1))
            return misuse(error, "%s does not take --%s", COMMANDS[given].name, strchr(key, '.') + 1);
    return given == TRAIN || given == INIT || !is_key_of_training(key) ||
           misuse(error, "%s is a key of training, and has no effect on %s", key, COMMANDS[given].name);
}

static bool take_words(int count, char **words, arguments *parsed, ae_error *error) {
    if (count == 0)
        return misuse(error, "name a config or a command");
    command named = 0;
    while (named < COMMAND_COUNT && strcmp(words[0], COMMANDS[named].name) != 0)
        named++;
    if (named < COMMAND_COUNT) {
        parsed->command = named;
        words++;
        count--;
    } else if (!strpbrk(words[0], "./") && access(words[0], F_OK) != 0) {
        parsed->command = HELP;
        return strcmp(words[0], "help") == 0 ||
               misuse(error, "'%s' is neither a command nor a file", words[0]);
    }
    const char *name = COMMANDS[parsed->command].name;
    if (count < COMMANDS[parsed->command].fewest || count > COMMANDS[parsed->command].most ||
        (COMMANDS[parsed->command].output == MUST_WRITE && !parsed->output))
        return misuse(error, "%s takes %s", name, COMMANDS[parsed->command].operands);
    if (COMMANDS[parsed->command].output == NO_OUTPUT && (parsed->output || parsed->force))
        return misuse(error, "%s takes neither -o nor --force", name);
    if (parsed->resume && (parsed->command != TRAIN || parsed->force))
        return misuse(error, "--resume is for training, and cannot go with --force");
    for (size_t i = 0; i < parsed->setting_count; i++)
        if (!check_setting(parsed->settings[i].key, parsed->command, error))
            return false;
    for (int i = 0; i < count; i++)
        parsed->operands[i] = words[i];
    return true;
}

bool parse_arguments(int argc, char **argv, arguments *parsed, ae_error *error) {
    *parsed = (arguments){.command = TRAIN};
    for (int option; (option = getopt_long(argc, argv, ":o:k:n:qh", OPTIONS, NULL)) != -1;)
        if (!take_option(option == 'k'   ? NEIGHBOURS
                         : option == 'n' ? SAMPLES
                                         : option,
                         argv[optind - 1], parsed, error))
            return false;
    return parsed->command != TRAIN || take_words(argc - optind, argv + optind, parsed, error);
}
