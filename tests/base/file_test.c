#include <glob.h>

#include "support.h"

static bool fail_halfway(FILE *stream, const void *content, ae_error *problem) {
    fputs(content, stream);
    return ae_fail(problem, AE_BAD_INPUT, "gave up");
}

TEST(a_failed_write_keeps_the_old_file_and_leaves_nothing_else) {
    glob_t found;
    write_text("kept", "old");
    REFUSED(ae_write_file("kept", fail_halfway, "new", &error), "gave up");
    ck_assert_str_eq(read_text("kept"), "old");
    ck_assert(glob("*", 0, NULL, &found) == 0 && found.gl_pathc == 1);
    globfree(&found);
}

TEST(a_file_past_its_limit_is_refused) {
    size_t size;
    write_text("long", "12345");
    REFUSED(ae_read_file("long", 4, &size, &error), "limit of 4 bytes");
}

TEST(sizes_saturate_and_do_not_wrap) {
    ck_assert_uint_eq(ae_times(SIZE_MAX / 2 + 2, 2), SIZE_MAX);
    ck_assert_uint_eq(ae_times(6, 7), 42);
}
