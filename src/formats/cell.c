#include "formats/cell.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"

enum { MOST_DIGITS = 400 };

static bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

bool ae_cell_is_gap(const char *text) {
    static const char *const WORDS[] = {"", "nan", "-nan", "n/a", "#n/a", "<na>", "null"};
    for (size_t i = 0; !is_digit(*text) && i < AE_COUNT(WORDS); i++)
        if (strcasecmp(text, WORDS[i]) == 0)
            return true;
    return strcmp(text, "NA") == 0 || strcmp(text, "na") == 0; /* Na is sodium */
}

bool ae_cell_may_be_gap(const char *text) {
    static const char *const WORDS[] = {"na", "none", "?", "-", "."};
    for (size_t i = 0; !is_digit(*text) && i < AE_COUNT(WORDS); i++)
        if (strcasecmp(text, WORDS[i]) == 0)
            return true;
    return ae_cell_is_gap(text);
}

/* Steps over the first of `words`, which ends with NULL, that the text starts with. */
static bool skip_any(const char **text, const char *const *words) {
    for (; **text && !is_digit(**text) && *words; words++)
        if (strncmp(*text, *words, strlen(*words)) == 0) {
            *text += strlen(*words);
            return true;
        }
    return false;
}

#define SKIP(text, ...) skip_any(text, (const char *const[]){__VA_ARGS__, NULL})
#define SPACES " ", "\u00A0", "\u202F"
#define CURRENCIES "$", "\u20AC", "\u00A3", "\u00A5"
#define MINUS "-", "\u2212"

/* The digits with no mark, and their power of ten: a form that strtod reads alike in every locale. */
typedef struct {
    char text[MOST_DIGITS + 32];
    size_t length;
    long exponent;
} plain_number;

static size_t take_digits(const char **text, plain_number *number) {
    const size_t before = number->length;
    while (is_digit(**text) && number->length < MOST_DIGITS)
        number->text[number->length++] = *(*text)++;
    return number->length - before;
}

static bool take_magnitude(const char **text, ae_decimal decimal, plain_number *number) {
    const size_t leading = take_digits(text, number);
    for (const char *rest = *text;
         leading >= 1 && leading <= 3 && number->text[0] != '0' &&
         SKIP(&rest, decimal == AE_DECIMAL_POINT ? "," : ".", "'", SPACES) && is_digit(*rest);
         *text = rest)
        if (take_digits(&rest, number) != 3)
            return false;
    if (**text == (decimal == AE_DECIMAL_POINT ? '.' : ',')) {
        ++*text;
        number->exponent = -(long)take_digits(text, number);
    }
    const char *power = *text;
    if ((*power == 'e' || *power == 'E') && is_digit(power[1 + (power[1] == '-' || power[1] == '+')])) {
        char *end;
        number->exponent += (long)fmax(fmin((double)strtol(power + 1, &end, 10), 1e6), -1e6);
        *text = end;
    }
    return number->length > 0;
}

bool ae_cell_number(const char *text, ae_decimal decimal, double *value) {
    plain_number number;
    number.length = 0;
    number.exponent = 0;
    const bool bracketed = SKIP(&text, "(");
    bool negative = !SKIP(&text, "+") && SKIP(&text, MINUS);
    if (SKIP(&text, CURRENCIES)) {
        SKIP(&text, SPACES);
        negative = negative || SKIP(&text, MINUS);
    }
    const bool infinite =
        !is_digit(*text) && (strcasecmp(text, "inf") == 0 || strcasecmp(text, "infinity") == 0);
    if (!infinite) {
        if (!take_magnitude(&text, decimal, &number))
            return false;
        SKIP(&text, SPACES);
        if (!SKIP(&text, CURRENCIES) && SKIP(&text, "%"))
            number.exponent -= 2;
        if (strcmp(text, bracketed ? ")" : "") != 0)
            return false;
    }
    if (!value)
        return true;
    number.text[number.length] = '\0';
    if (number.exponent)
        snprintf(number.text + number.length, sizeof number.text - number.length, "e%ld", number.exponent);
    *value = (negative || bracketed ? -1 : 1) * (infinite ? INFINITY : strtod(number.text, NULL));
    return true;
}

bool ae_cell_is_date(const char *text) {
    char digit[2];
    static const char MONTHS[] = "jan feb mar apr may jun jul aug sep oct nov dec";
    char month[4];
    if (sscanf(text, "%3[A-Za-z]%*1[- ]%1[0-9]", month, digit) == 2 && strlen(month) == 3 &&
        strcasestr(MONTHS, month))
        return true;
    const bool has_year =
        strspn(text, "0123456789") == 4 && (strncmp(text, "19", 2) == 0 || strncmp(text, "20", 2) == 0);
    return (has_year && text[4] == '-') ||
           sscanf(text, "%*4[0-9]%*1[-/.]%*2[0-9]%*1[-/.]%1[0-9]", digit) == 1 ||
           sscanf(text, "%*2[0-9]:%1[0-9]", digit) == 1 ||
           sscanf(text, "%*2[0-9]%*1[- ]%*9[A-Za-z]%*1[- ]%1[0-9]", digit) == 1 ||
           sscanf(text, "%*9[A-Za-z] %*2[0-9], %1[0-9]", digit) == 1;
}
