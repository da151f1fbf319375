#include "data/conversion.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support.h"

static int conversions;

static bool count_conversion(const ae_converted *converted, const void *user, ae_error *problem) {
    memset(converted->content.bytes, ++conversions, converted->content.size);
    json_object_set_new(converted->notes, "word", json_string("oak"));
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

static const char *the_entry(void) {
    glob_t entries;
    ck_assert(glob("cache/aetrain/data/*", 0, NULL, &entries) == 0 && entries.gl_pathc == 1);
    char *path = scratch(PATH_MAX, 1);
    snprintf(path, PATH_MAX, "%s", entries.gl_pathv[0]);
    globfree(&entries);
    return path;
}

TEST(an_entry_with_a_changed_bit_in_its_values_notes_or_checksum_is_made_again) {
    struct stat status;
    setenv("XDG_CACHE_HOME", "cache", true);
    write_text("input", "a");
    ck_assert_int_eq(fetch(0, false), 1);
    const char *entry = the_entry();
    ck_assert_int_eq(stat(entry, &status), 0);
    for (off_t place = 0; place < status.st_size; place += place < 5000 ? 100 : 1) {
        const int file = open(entry, O_RDWR), next = conversions + 1;
        char byte;
        ck_assert_int_eq(pread(file, &byte, 1, place), 1);
        ck_assert_int_eq(pwrite(file, &(char){(char)(byte ^ 1)}, 1, place), 1);
        close(file);
        ck_assert_int_eq(fetch(0, false), next);
        ck_assert_int_eq(fetch(0, false), next);
    }
}

TEST(a_cache_that_cannot_be_written_is_named_and_left_clean) {
    setenv("XDG_CACHE_HOME", "cache", true);
    write_text("input", "a");
    ck_assert_int_eq(fetch(0, false), 1);
    /* Permissions would not stop root. */
    const char *entry = the_entry();
    ck_assert(unlink(entry) == 0 && mkdir(entry, 0777) == 0);
    ck_assert_int_eq(fetch(0, false), 0);
    ck_assert_int_eq(error.status, AE_SYSTEM);
    MENTIONS(error.message, the_entry());
    MENTIONS(error.message, "input is to be cached");
    setenv("XDG_CACHE_HOME", "input/below", true);
    ck_assert_int_eq(fetch(0, false), 0);
    MENTIONS(error.message, "the folder input");
}
