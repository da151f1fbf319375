#include "base/string_table.h"

#include "support.h"

enum { DRAWS = 3000, LONGEST = 5 };

/* So few letters make repeats, prefixes and the empty string common. The last four differ by 32, as A and a
 * do. */
static void spell(const double *draws, char text[LONGEST + 1]) {
    static const char LETTERS[] = "aAzZ@`\xC3\xE3";
    const size_t length = (size_t)(draws[0] * (LONGEST + 1));
    for (size_t i = 0; i < length; i++)
        text[i] = LETTERS[(size_t)(draws[1 + i] * (sizeof LETTERS - 1))];
    text[length] = '\0';
}

TESTS(a_string_table_agrees_with_a_linear_search, 8) {
    ae_string_table table = {.ignores_case = _i % 2};
    int (*compare)(const char *, const char *) = table.ignores_case ? strcasecmp : strcmp;
    const double *draws = random_values((uint64_t)_i, DRAWS * (LONGEST + 1), 0, 1);
    char(*list)[LONGEST + 1] = scratch(DRAWS, sizeof *list);
    size_t count = 0;
    for (size_t i = 0; i < DRAWS; i++) {
        char longer[LONGEST + 2];
        spell(draws + i * (LONGEST + 1), list[count]);
        const char *text = list[count];
        size_t expected = 0;
        while (compare(list[expected], text) != 0)
            expected++;
        ck_assert_uint_eq(ae_string_table_find(&table, text), expected < count ? expected : AE_NO_STRING);
        snprintf(longer, sizeof longer, "%.*sa", LONGEST, text);
        ck_assert_uint_eq(ae_string_table_intern(&table, longer, strlen(text), &error), expected);
        count += expected == count;
        ck_assert_uint_eq(table.count, count);
    }
    ck_assert(count > DRAWS / 10 && count < DRAWS / 2);
    for (size_t i = 0; i < count; i++) {
        ck_assert_str_eq(ae_string_table_text(&table, i), list[i]);
        ck_assert_uint_eq(ae_string_table_find(&table, list[i]), i);
    }
    ae_string_table_clear(&table);
    ck_assert_uint_eq(ae_string_table_find(&table, ""), AE_NO_STRING);
}
