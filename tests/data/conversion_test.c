#include "data/conversion.h"

#include <glob.h>
#include <unistd.h>

#include "support.h"

static int conversions;

static bool count_conversion(const ae_converted *converted, const void *user, ae_error *problem) {
    memset(converted->content.bytes, ++conversions, converted->content.size);
    return !user || ae_fail(problem, AE_BAD_INPUT, "gave up");
}

static int fetch(uint32_t recipe, bool fails) {
    ae_converted converted;
    const ae_conversion job = {"input", "test", recipe, 5000, true, count_conversion, fails ? "" : NULL};
    const int found =
        ae_convert_once(&job, &converted, &error) ? ((unsigned char *)converted.content.bytes)[4999] : 0;
    ae_converted_release(&converted);
    return found;
}

TEST(a_conversion_is_reused_until_its_input_or_recipe_changes_or_it_is_cut_short) {
    glob_t entries;
    setenv("XDG_CACHE_HOME", "cache", true);
    write_text("input", "a");
    ck_assert_int_eq(fetch(0, false), 1);
    ck_assert_int_eq(fetch(0, false), 1);
    ck_assert_int_eq(fetch(7, false), 2);
    write_text("input", "bb");
    ck_assert_int_eq(fetch(7, true), 0);
    ck_assert_int_eq(fetch(7, false), 4);
    ck_assert(glob("cache/aetrain/data/*", 0, NULL, &entries) == 0 && entries.gl_pathc == 1);
    ck_assert_int_eq(truncate(entries.gl_pathv[0], 5000), 0);
    ck_assert_int_eq(fetch(7, false), 5);
    globfree(&entries);
    setenv("XDG_CACHE_HOME", "input", true);
    ck_assert_int_eq(fetch(7, false), 0);
    MENTIONS(error.message, "XDG_CACHE_HOME");
}
