#include "device/sm_90a.h"

#include "base/embedded.h"
#include "support.h"

TEST(the_edit_changes_the_target_and_takes_off_every_mark) {
    char *edited = ae_sm_90a_edit(
        ".target sm_90, texmode_independent\n//sm_90a one;\n// two\n\t//sm_90a three;\n", &error);
    OK(edited);
    ck_assert_str_eq(edited,
                     ".target sm_90a, texmode_independent\n         one;\n// two\n\t         three;\n");
    free(edited);
}

TEST(the_edit_takes_out_the_exit_that_spares_the_first_assembly) {
    MENTIONS(ae_embedded("gpu/sm_90a.cl"), "exit; //before sm_90a");
    char *edited = ae_sm_90a_edit(".target sm_90\nexit; //before sm_90a\nexit;\n", &error);
    OK(edited);
    ck_assert_str_eq(edited, ".target sm_90a\n                     \nexit;\n");
    free(edited);
}

TESTS(only_ptx_for_sm_90_is_edited, 4) {
    const char *texts[] = {"", "\177ELF", ".target sm_89\n", ".target sm_900\n"};
    ck_assert_ptr_null(ae_sm_90a_edit(texts[_i], &error));
    MENTIONS(error.message, "not PTX text for sm_90");
}
