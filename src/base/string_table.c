#include "base/string_table.h"

#include <string.h>

#include "base/memory.h"

static unsigned char compared_byte(const ae_string_table *table, char letter) {
    return (unsigned char)(table->ignores_case ? ae_ascii_lower(letter) : letter);
}

/* This is FNV-1a. Its low bits mix poorly, and they choose the slot, so the high half is folded into them. */
static size_t hash_of(const ae_string_table *table, const char *text, size_t length) {
    uint64_t hash = 0xCBF29CE484222325;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ compared_byte(table, text[i])) * 0x100000001B3;
    return (size_t)(hash ^ hash >> 32);
}

static bool is_same(const ae_string_table *table, const char *held, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (compared_byte(table, held[i]) != compared_byte(table, text[i]))
            return false;
    return !held[length];
}

/* Gives the slot that holds the string, or else the free one where it belongs. */
static size_t *slot_of(const ae_string_table *table, const char *text, size_t length) {
    for (size_t place = hash_of(table, text, length);; place++) {
        size_t *slot = &table->slots[place & (table->slot_count - 1)];
        if (!*slot || is_same(table, table->strings[*slot - 1], text, length))
            return slot;
    }
}

static bool grow(ae_string_table *table, ae_error *error) {
    const size_t slot_count = ae_max(2 * table->slot_count, 8);
    char **strings = ae_resize(table->strings, slot_count / 2, sizeof *strings, error);
    if (!strings)
        return false;
    table->strings = strings;
    size_t *slots = ae_alloc(slot_count, sizeof *slots, error);
    if (!slots)
        return false;
    free(table->slots);
    table->slots = slots;
    table->slot_count = slot_count;
    for (size_t i = 0; i < table->count; i++)
        *slot_of(table, strings[i], strlen(strings[i])) = i + 1;
    return true;
}

size_t ae_string_table_intern(ae_string_table *table, const char *text, size_t length, ae_error *error) {
    if (2 * table->count == table->slot_count && !grow(table, error))
        return AE_NO_STRING;
    size_t *slot = slot_of(table, text, length);
    if (!*slot) {
        char *copy = ae_alloc(length + 1, 1, error);
        if (!copy)
            return AE_NO_STRING;
        table->strings[table->count] = memcpy(copy, text, length);
        *slot = ++table->count;
    }
    return *slot - 1;
}

size_t ae_string_table_find(const ae_string_table *table, const char *text) {
    const size_t slot = table->count ? *slot_of(table, text, strlen(text)) : 0;
    return slot ? slot - 1 : AE_NO_STRING;
}

void ae_string_table_clear(ae_string_table *table) {
    for (size_t i = 0; i < table->count; i++)
        free(table->strings[i]);
    free(table->strings);
    free(table->slots);
    *table = (ae_string_table){0};
}
