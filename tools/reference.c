/* Copies a template from standard input, and fills in what the key table and the command's help know. */
#include <stdio.h>
#include <string.h>

#include "cli/arguments.h"
#include "config/value.h"

static void print_roff(const char *text, size_t length) {
    for (const char *letter = text; letter < text + length; letter++)
        if (strchr("-\\", *letter))
            printf("\\%c", *letter == '-' ? '-' : 'e');
        else if (*letter != '`')
            putchar(*letter);
}

static void print_entry(const char *name, size_t name_length, const char *text, size_t length) {
    fputs(".TP\n\\fB", stdout);
    print_roff(name, name_length);
    fputs("\\fR\n\\&", stdout);
    print_roff(text, length);
    putchar('\n');
}

/* The lines below a heading of the help, whose explanations start in one column. */
static void print_usage(const char *heading, size_t column) {
    for (const char *line = strchr(strstr(USAGE, heading), '\n') + 1; *line == ' ';
         line = strchr(line, '\n') + 1) {
        const size_t start = strspn(line, " ");
        size_t end = column;
        while (line[end - 1] == ' ')
            end--;
        print_entry(line + start, end - start, line + column, strcspn(line + column, "\n"));
    }
}

static void print_key(const char *marker, const ae_key_info *key) {
    char name[64], text[512];
    snprintf(name, sizeof name, "%s.%s", key->section, key->name);
    snprintf(text, sizeof text, "%s It takes %s%s%s.", key->help, ae_describe_range(key).text,
             *key->fallback ? "; the default is " : "", key->fallback);
    if (strcmp(marker, "@KEYS@\n") == 0)
        print_entry(name, strlen(name), text, strlen(text));
    else if (strcmp(marker, "@KEY_NAMES@\n") == 0)
        printf("    %s=\n", name);
    else if (strcmp(marker, "|---|---|---|---|\n") == 0)
        printf("| `%s` | %s | %s | %s |\n", name, key->fallback, ae_describe_range(key).text, key->help);
}

/* docs/config.md is its own template: its table of four columns is replaced. */
int main(void) {
    char line[4096];
    bool in_table = false;
    while (fgets(line, sizeof line, stdin)) {
        in_table = in_table && *line == '|';
        if (!in_table && *line != '@')
            fputs(line, stdout);
        in_table = in_table || strcmp(line, "|---|---|---|---|\n") == 0;
        if (strcmp(line, "@COMMANDS@\n") == 0)
            print_usage("Usage:", 41);
        if (strcmp(line, "@OPTIONS@\n") == 0)
            print_usage("Options:", 31);
        for (const ae_key_info *key = AE_KEYS; key < AE_KEYS + AE_KEY_COUNT; key++)
            print_key(line, key);
    }
    return fflush(stdout) != 0;
}
