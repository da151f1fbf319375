/* Runs every test. CK_RUN_SUITE picks a folder's, and CK_RUN_CASE one test. Start it in the checkout. */
#include <ftw.h>
#include <unistd.h>

#include "support.h"

ae_error error;

static struct {
    const TTest *test;
    int count;
} registered[512];
static size_t registered_count;

static char checkout[PATH_MAX], workplace[] = "/tmp/aetrain-tests-XXXXXX";
static void *blocks[4096];
static size_t block_count;

void register_test(const TTest *test, int count) {
    registered[registered_count].test = test;
    registered[registered_count++].count = count;
}

void *scratch(size_t count, size_t size) {
    ck_assert_uint_lt(block_count, AE_COUNT(blocks));
    OK(blocks[block_count] = ae_alloc(count, size, &error));
    return blocks[block_count++];
}

const char *source_path(const char *relative) {
    ae_path *path = scratch(1, sizeof *path);
    OK(ae_path_format(path, &error, "%s/%s", checkout, relative));
    return path->text;
}

static void enter_empty_folder(void) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/XXXXXX", workplace);
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

int main(int argc, char **argv) {
    /* A test that wants compiler processes allows them itself. */
    if (argc > 1 && ae_serve_as_compiler(argc, argv))
        return 0;
    static char suite_names[AE_COUNT(registered)][32];
    if (!getcwd(checkout, sizeof checkout) || !mkdtemp(workplace))
        return EXIT_FAILURE;
    SRunner *runner = srunner_create(NULL);
    Suite *suite = NULL;
    for (size_t i = 0; i < registered_count; i++) {
        const TTest *test = registered[i].test;
        sscanf(test->file, "tests/%31[^/]", suite_names[i]);
        if (i == 0 || strcmp(suite_names[i], suite_names[i - 1]) != 0) {
            suite = suite_create(suite_names[i]);
            srunner_add_suite(runner, suite);
        }
        TCase *group = tcase_create(test->name);
        tcase_set_timeout(group, 300); /* a cold compile counts */
        tcase_add_checked_fixture(group, enter_empty_folder, NULL);
        tcase_add_loop_test(group, test, 0, registered[i].count);
        suite_add_tcase(suite, group);
    }
    srunner_run_all(runner, CK_ENV);
    const bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    nftw(workplace, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
