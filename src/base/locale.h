/* The library's files and messages have decimal points, whatever locale its caller has chosen. */
#ifndef AE_BASE_LOCALE_H
#define AE_BASE_LOCALE_H

#include <locale.h>

static inline void ae_restore_locale(const locale_t *earlier) {
    const locale_t plain = uselocale(*earlier);
    if (plain != *earlier)
        freelocale(plain);
}

/* Holds for this thread until the block ends. Each public function that reads or writes a number starts with
 * it. */
#define AE_USE_PLAIN_LOCALE                                                                                  \
    __attribute__((cleanup(ae_restore_locale), unused)) const locale_t callers_locale =                      \
        uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0))

#endif
