#include "data/guess.h"

#include <ctype.h>
#include <string.h>

#include "data/columns.h"

static bool is_one_of(const char *name, const char *const *words) {
    for (; *words; words++)
        if (strcasecmp(name, *words) == 0)
            return true;
    return false;
}

#define IS_ONE_OF(name, ...) is_one_of(name, (const char *const[]){__VA_ARGS__, NULL})

/* "id" in customer_id, "Customer ID" and customerId. */
static const char *last_word(const char *name) {
    const char *word = name;
    for (const char *letter = name; *letter; letter++)
        if (strchr(" _-.", *letter) || (islower((unsigned char)*letter) && isupper((unsigned char)letter[1])))
            word = letter + 1;
    return word;
}

ae_guess ae_guess_column(const ae_data *data, size_t column) {
    if (data->kind != AE_DATA_TABLE)
        return (ae_guess){AE_NUMBER, NULL};
    const ae_content content = ae_table_content(&data->table, column);
    const char *name = ae_data_name(data, column) ? ae_data_name(data, column) : "", *word = last_word(name);
    const bool measured = content == AE_HOLDS_NUMBERS && data->table.profile->columns[column].marked;
    if (content == AE_HOLDS_NOTHING)
        return (ae_guess){AE_IGNORED, "it is empty"};
    if (ae_is_index_column(data, column))
        return (ae_guess){AE_IDENTIFIER, "it is a data frame's index"};
    if (IS_ONE_OF(word, "label", "labels") ||
        IS_ONE_OF(name, "class", "target", "species", "outcome", "diagnosis") ||
        (!measured && IS_ONE_OF(name, "anomaly", "is_anomaly", "outlier", "is_outlier", "is_fraud")))
        return (ae_guess){AE_LABEL, "its name suggests a label"};
    if (!measured && content != AE_HOLDS_CATEGORIES &&
        (IS_ONE_OF(word, "id", "uuid", "guid") ||
         IS_ONE_OF(name, "index", "key", "name", "file", "filename")))
        return (ae_guess){AE_IDENTIFIER, "its name suggests an identifier"};
    if (content == AE_HOLDS_COUNTER)
        return (ae_guess){AE_IDENTIFIER, "it counts the rows"};
    if (content == AE_HOLDS_DATES ||
        (content != AE_HOLDS_CATEGORIES && IS_ONE_OF(name, "date", "datetime", "timestamp")))
        return (ae_guess){AE_IGNORED,
                          content == AE_HOLDS_DATES ? "it holds dates or times" : "its name suggests dates"};
    if (content == AE_HOLDS_FREE_TEXT)
        return column ? (ae_guess){AE_IGNORED, "it holds free text"}
                      : (ae_guess){AE_IDENTIFIER, "it comes first, and its text seldom repeats"};
    return (ae_guess){AE_NUMBER, NULL};
}
