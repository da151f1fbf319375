/* The command line. */
#ifndef AE_CLI_ARGUMENTS_H
#define AE_CLI_ARGUMENTS_H

#include <stdbool.h>

#include "aetrain.h"

typedef enum {
    TRAIN,
    INIT,
    ENCODE,
    DECODE,
    RECONSTRUCT,
    IMPUTE,
    SCORE,
    CALIBRATE,
    CLASSIFY,
    LIKELIHOOD,
    SAMPLE,
    EXPORT,
    INDEX,
    SEARCH,
    EVAL,
    REPORT,
    DEVICES,
    CHECK,
    BENCH,
    COMMAND_COUNT,
    HELP,
    VERSION
} command;

enum { MOST_OPERANDS = 2, MOST_SETTINGS = 256 };

typedef struct {
    const char *key, *value;
} setting;

typedef struct {
    command command;
    const char *operands[MOST_OPERANDS]; /* NULL where one was left out */
    const char *output;
    setting settings[MOST_SETTINGS]; /* from --set, --device and --profile, in order */
    size_t setting_count;
    bool force, resume, json, quiet;
} arguments;

extern const char USAGE[];

/* Points into `argv`, and changes it. */
bool parse_arguments(int argc, char **argv, arguments *parsed, ae_error *error);

#endif
