#include "base/resources.h"
#include "support.h"

static const char *const VARIABLES[] = {"POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT"};

static void keep_to_one_processor(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
    for (size_t i = 0; i < AE_COUNT(VARIABLES); i++)
        unsetenv(VARIABLES[i]);
}

/* PoCL's CPU must have this many threads, of which plans count on `used`. */
static void expect_threads(cl_uint started, cl_uint used) {
    ae_device_list *list = scratch(1, sizeof *list);
    cl_uint units;
    OK(ae_discover(list, &error));
    const ae_device_info *info = ae_choose_device(list, "cpu", 0, &error);
    OK(info);
    if (info->runtime != AE_RUNTIME_POCL)
        SKIP("PoCL's threads, since the CPU's driver is %s", info->platform);
    OK(AE_CL(&error, clGetDeviceInfo, info->id, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
    ck_assert_uint_eq(units, started);
    ck_assert_uint_eq(info->compute_units, used);
}

TEST(threads_follow_the_affinity_and_the_environment_is_left_as_it_was) {
    keep_to_one_processor();
    expect_threads(1, 1);
    ck_assert_ptr_null(getenv(VARIABLES[0]));
}

TESTS(the_users_number_of_threads_wins_by_either_name, AE_COUNT(VARIABLES)) {
    keep_to_one_processor();
    setenv(VARIABLES[_i], "3", true);
    expect_threads(3, 3);
    ck_assert_str_eq(getenv(VARIABLES[_i]), "3");
    ck_assert_ptr_null(getenv(VARIABLES[1 - _i]));
}

/* As when a Python program has used PyOpenCL. */
TEST(a_driver_that_was_already_running_gets_work_for_fewer_threads) {
    keep_to_one_processor();
    setenv(VARIABLES[0], "3", true);
    expect_threads(3, 3);
    unsetenv(VARIABLES[0]);
    expect_threads(3, 1);
}
