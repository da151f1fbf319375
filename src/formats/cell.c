#include "formats/cell.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"

enum { MOST_DIGITS = 400 };

static bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

bool ae_cell_is_error(const char *text) {
    enum { LONGEST = 20 };
    static const char *const UNPUNCTUATED[] = {"#N/A",           "#NV",          "#N/D", "#N/B",
                                               "#\u041D/\u0414", "#GETTING_DATA"};
    const size_t length = *text == '#' || *text == 'E' ? strlen(text) : 0;
    if (*text != '#')
        return length == 7 && strncmp(text, "Err:5", 5) == 0; /* LibreOffice's */
    for (size_t i = 0; i < AE_COUNT(UNPUNCTUATED); i++)
        if (strcasecmp(text, UNPUNCTUATED[i]) == 0)
            return true;
    /* A row of hashes is a number that did not fit its cell. */
    return length > 3 && (strspn(text, "#") == length ||
                          (length <= LONGEST && strchr("!?", text[length - 1]) && !strchr(text, ' ')));
}

bool ae_cell_is_gap(const char *text) {
    static const char *const WORDS[] = {"", "nan", "-nan", "n/a", "<na>", "null"};
    if (ae_cell_is_error(text))
        return true;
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

/* Up to 15 digits and a power of ten up to 22 are exact as doubles, so one division rounds as strtod would.
 */
static double magnitude_of(plain_number *number) {
    static const double POWERS[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (number->length <= DBL_DIG && number->exponent <= 0 && -number->exponent < (long)AE_COUNT(POWERS)) {
        long long digits = 0;
        for (size_t i = 0; i < number->length; i++)
            digits = 10 * digits + (number->text[i] - '0');
        return (double)digits / POWERS[-number->exponent];
    }
    snprintf(number->text + number->length, sizeof number->text - number->length, "e%ld", number->exponent);
    return strtod(number->text, NULL);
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
    if (value)
        *value = (negative || bracketed ? -1 : 1) * (infinite ? INFINITY : magnitude_of(&number));
    return true;
}

static bool is_letter(char letter) {
    return (unsigned char)letter > 127 || ((letter | ' ') >= 'a' && (letter | ' ') <= 'z');
}

/* Unless it stands apart from its number, a digit may only end it, as a power: the "f3a" of 5f3a is no unit.
 */
static bool is_unit(const char *text, bool apart) {
    size_t length = *text == '"';
    while (is_letter(text[length]) ||
           (length && text[length] && strchr(apart ? "/.^ 0123456789" : "/.^", text[length])))
        length++;
    length += length && (text[length] == '2' || text[length] == '3');
    return length && !text[length] && length < AE_UNIT_BYTES;
}

bool ae_units_match(const char *first, const char *second) {
    const bool prefixed = (*first | ' ') == 'm' && *first != *second && first[1] && *second &&
                          strcmp(first + 1, second + 1) == 0;
    return strcasecmp(first, second) == 0 && !prefixed;
}

const char *ae_cell_quantity(const char *text, ae_decimal decimal, double *value) {
    char number[64];
    const char *end = text;
    for (const char *next = text;;)
        if (is_digit(*next))
            end = ++next;
        else if (!SKIP(&next, SPACES, MINUS, "+", ".", ",", "'", "e-", "e+", "E-", "E+"))
            break;
    const char *unit = end;
    SKIP(&unit, SPACES);
    if (end == text || (size_t)(end - text) >= sizeof number || !is_unit(unit, unit > end))
        return NULL;
    *(char *)mempcpy(number, text, (size_t)(end - text)) = '\0';
    return ae_cell_number(number, decimal, value) ? unit : NULL;
}

bool ae_cell_truth(const char *text, double *value) {
    const bool yes = strcasecmp(text, "true") == 0;
    if (!yes && strcasecmp(text, "false") != 0)
        return false;
    *value = yes;
    return true;
}

static const char MONTHS[] = "jan feb mar apr may jun jul aug sep oct nov dec";

bool ae_cell_is_date(const char *text) {
    char digit[2];
    char month[4];
    if (sscanf(text, "%3[A-Za-z]%*1[- ]%1[0-9]", month, digit) == 2 && strlen(month) == 3 &&
        strcasestr(MONTHS, month))
        return true;
    const bool has_year =
        strspn(text, "0123456789") == 4 && (strncmp(text, "19", 2) == 0 || strncmp(text, "20", 2) == 0);
    return (has_year && text[4] == '-' && strspn(text + 5, "0123456789") < 4) ||
           sscanf(text, "%*4[0-9]%*1[-/.]%*2[0-9]%*1[-/.]%1[0-9]", digit) == 1 ||
           sscanf(text, "%*2[0-9]:%*1[0-5]%1[0-9]", digit) == 1 ||
           sscanf(text, "%*2[0-9]%*1[- ]%*9[A-Za-z]%*1[- ]%1[0-9]", digit) == 1 ||
           sscanf(text, "%*9[A-Za-z] %*2[0-9], %1[0-9]", digit) == 1;
}

static bool names_month(const char *word, size_t length) {
    static const char NAMES[] =
        " january february march april may june july august september october november december";
    char start[16] = " ";
    return length >= 3 && length < sizeof start - 1 && memcpy(start + 1, word, length) &&
           strcasestr(NAMES, start);
}

bool ae_cell_has_date(const char *text) {
    enum { LONGEST = 40 };
    static const char DIGITS[] = "0123456789";
    const size_t length = strnlen(text, LONGEST + 1);
    size_t others = 0; /* words that could be neither a weekday nor a time zone */
    bool year = false, month = false;
    for (const char *next = text; length <= LONGEST && *next;) {
        const size_t digits = strspn(next, DIGITS);
        size_t letters = 0;
        while (is_letter(next[letters]))
            letters++;
        const bool century = strncmp(next, "19", 2) == 0 || strncmp(next, "20", 2) == 0;
        year |= century && (digits == 4 || digits == 8);
        month |= names_month(next, letters) || (century && digits == 8 && next[8] == 'T') ||
                 (letters == 1 && strchr("QqWw", *next) && is_digit(next[1]) && length <= 8) ||
                 (length <= 7 && digits == length - 5 && digits && (*next != '0' || digits == 2) &&
                  strchr(text, '/'));
        others += letters > 3 && !names_month(next, letters);
        next += ae_max(digits + letters, 1);
    }
    return year && month && others <= 1;
}
