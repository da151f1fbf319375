/* A string table holds each string once, and numbers the strings from 0 in the order in which they arrive. */
#ifndef AE_BASE_STRING_TABLE_H
#define AE_BASE_STRING_TABLE_H

#include <stdint.h>

#include "base/error.h"

#define AE_NO_STRING SIZE_MAX

/* Starts zeroed, and owns copies of its strings. */
typedef struct {
    /* If this is set before the first string arrives, A to Z equal a to z, and the first spelling is kept. */
    bool ignores_case;
    size_t count;
    char **strings;
    size_t *slots; /* a hash table with linear probing: a string's index plus 1, or 0 if the slot is free */
    size_t slot_count; /* a power of two, and at least twice the count */
} ae_string_table;

/* Gives the index of the first `length` bytes of `text`, none of which may be zero. A new string gets the
 * index that `count` had before. Returns AE_NO_STRING if memory runs out. */
size_t ae_string_table_intern(ae_string_table *table, const char *text, size_t length, ae_error *error);

/* Returns AE_NO_STRING if the table lacks the string. */
size_t ae_string_table_find(const ae_string_table *table, const char *text);

/* The text lasts until the table is cleared. */
static inline const char *ae_string_table_text(const ae_string_table *table, size_t index) {
    return table->strings[index];
}

void ae_string_table_clear(ae_string_table *table);

/* Unlike tolower, this changes only A to Z, whatever the locale. */
static inline char ae_ascii_lower(char letter) {
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

#endif
