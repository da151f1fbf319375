#include "cli/arguments.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

const char USAGE[] =
    "aetrain trains stacked autoencoders on any OpenCL device.\n"
    "\n"
    "Usage:\n"
    "  aetrain init DATA -o CONFIG.ini        write a config for a CSV, NPY or IDX file, or a folder of "
    "pictures\n"
    "  aetrain [train] CONFIG.ini             pretrain, fine-tune, and write a run folder\n"
    "  aetrain eval MODEL DATA                print the reconstruction error; MODEL is a file or a run "
    "folder\n"
    "  aetrain encode MODEL DATA -o OUT       write each row's code; OUT ends with .npy or .csv\n"
    "  aetrain decode MODEL CODES -o OUT      write the rows that codes stand for; for pictures also .png\n"
    "  aetrain reconstruct MODEL DATA -o OUT  encode, and decode again\n"
    "  aetrain impute MODEL DATA -o OUT       fill the empty cells\n"
    "  aetrain score MODEL DATA -o OUT.csv    write each row's error, flag anomalies, and name their causes\n"
    "  aetrain classify MODEL DATA -o OUT.csv write each row's likeliest label, and the probabilities\n"
    "  aetrain likelihood MODEL DATA          print how probable the rows are under an RBM; -o writes each "
    "row's\n"
    "  aetrain sample MODEL -n N -o OUT       draw rows from the RBMs\n"
    "  aetrain index MODEL DATA -o INDEX      index the rows by their codes\n"
    "  aetrain search INDEX DATA -o OUT.csv   find each row's nearest indexed rows\n"
    "  aetrain export MODEL --format F -o OUT write the network for other tools\n"
    "  aetrain report RUN                     rebuild a run folder's report.html\n"
    "  aetrain devices                        list the devices, with their engines and precisions\n"
    "  aetrain check                          compare the training kernels with the host, and time both\n"
    "  aetrain bench [JOB]                    time cd1-100, adam-100, adam-1000, adam-large or products\n"
    "\n"
    "Options:\n"
    "  -o, --output PATH            the run folder (default: runs/<config name>), or the file to write\n"
    "      --resume                 go on from the run folder's checkpoint\n"
    "      --force                  replace the run that the folder holds, or init's config\n"
    "      --refine                 encode, reconstruct: fit each code to the decoder; better, and slower\n"
    "      --packed                 encode: write a binary code's bits eight to a byte\n"
    "      --quantile Q             score: flag errors above this share of usual rows (default: 0.99)\n"
    "      --threshold ERROR        score: or above this error\n"
    "      --labels FILE            score, classify: a label for each row, to measure against\n"
    "      --rbm N                  likelihood, sample: which RBM, from 0 (default: the first; the top one)\n"
    "      --partition HOW          likelihood: exact, ais or none (default: exact where it can be)\n"
    "  -n, --samples N              sample: how many to draw (default: 100)\n"
    "      --means                  sample: write means in place of the last states; smoother pictures\n"
    "  -k, --neighbours K           search: how many to find (default: 10)\n"
    "      --exact                  search: scan every row, and not only the nearest bins\n"
    "      --format FORMAT          export: onnx for a file; raw or npy for a folder of arrays\n"
    "      --part PART              export: encoder, decoder or both (default: both)\n"
    "      --set SECTION.KEY=VALUE  override a key, as in --set finetune.epochs=5; may repeat\n"
    "      --device WHICH           auto, cpu, gpu, an index from `aetrain devices`, or part of a name\n"
    "      --profile                print queue and run time for each kernel\n"
    "      --json                   print the result as JSON\n"
    "  -q, --quiet                  print no progress or messages\n"
    "  -h, --help                   print this help\n"
    "      --version                print the version\n"
    "\n"
    "Exit codes: 0 success, 2 bad usage, config or data, 1 any other failure, 128 + N after signal N.\n";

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
    [CLASSIFY] = {"classify", "MODEL DATA -o OUT.csv", 2, 2, MUST_WRITE},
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
    NEIGHBOURS,
    EXACT,
    RBM,
    PARTITION,
    SAMPLES,
    MEANS,
    FORMAT,
    PART,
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
    {"apply.labels", 1 << SCORE | 1 << CLASSIFY},
    {"apply.neighbours", 1 << SEARCH},
    {"apply.exact", 1 << SEARCH},
    {"apply.rbm", 1 << LIKELIHOOD | 1 << SAMPLE},
    {"apply.partition", 1 << LIKELIHOOD},
    {"apply.samples", 1 << SAMPLE},
    {"apply.means", 1 << SAMPLE},
    {"apply.format", 1 << EXPORT},
    {"apply.part", 1 << EXPORT},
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
    {"neighbours", required_argument, NULL, NEIGHBOURS},
    {"exact", no_argument, NULL, EXACT},
    {"rbm", required_argument, NULL, RBM},
    {"partition", required_argument, NULL, PARTITION},
    {"samples", required_argument, NULL, SAMPLES},
    {"means", no_argument, NULL, MEANS},
    {"format", required_argument, NULL, FORMAT},
    {"part", required_argument, NULL, PART},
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
        for (size_t j = 0; j < OPTION_END - DEVICE; j++)
            if (parsed->settings[i].key == SHORTHANDS[j].key &&
                !(SHORTHANDS[j].commands >> parsed->command & 1))
                return misuse(error, "%s does not take --%s", name, strchr(SHORTHANDS[j].key, '.') + 1);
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
