#include <glob.h>
#include <unistd.h>

#include "base/clock.h"
#include "device/cache.h"
#include "device/program.h"
#include "support.h"

TEST(a_gpu_with_its_own_memory_is_preferred_and_any_device_can_be_named) {
    static const ae_device_list LIST = {{{.kind = AE_DEVICE_CPU, .name = "Ryzen 7"},
                                         {.kind = AE_DEVICE_GPU, .name = "Iris", .shares_host_memory = true},
                                         {.kind = AE_DEVICE_GPU, .name = "RTX 4090"}},
                                        3};
    const char *const wishes[] = {"CPU", "1", "auto", "0", "iris", "gpu", "ryzen", "IRIS", "4090"};
    for (size_t i = 0; i < AE_COUNT(wishes); i++)
        ck_assert_ptr_eq(ae_choose_device(&LIST, wishes[i], 0, &error), &LIST.devices[i % 3]);
    REFUSED(ae_choose_device(&LIST, "3", 0, &error), "aetrain devices");
}

TEST(a_failed_build_shows_the_compilers_log) {
    ae_device *device = open_compute(CLBLAST)->queue.device;
    ck_assert_ptr_null(ae_program_get(device, (const char *[]){"common/sum.cl", NULL}, "", false, &error));
    ck_assert_int_eq(error.status, AE_DEVICE);
    MENTIONS(error.message, "common/sum.cl:");
    MENTIONS(error.message, "floatv");
}

TESTS(a_program_is_compiled_apart_only_if_the_executable_has_agreed, 2) {
    static const char *const FILES[] = {"common/vector.cl", "common/sum.cl", NULL};
    static const char OPTIONS[] = "-w -DLANES=4 -DON_CPU=0";
    const bool agrees = _i;
    setenv("XDG_CACHE_HOME", ".", 1);
    if (agrees)
        ck_assert(!ae_serve_as_compiler(0, NULL));
    ae_device *device = open_compute(CLBLAST)->queue.device;
    /* What a driver does to this process's environment must not reach the other. */
    setenv("OCL_ICD_VENDORS", "nowhere", 1);
    cl_program apart = ae_program_get(device, FILES, OPTIONS, true, &error);
    ck_assert((apart != NULL) == agrees);
    cl_program program = ae_program_get(device, FILES, OPTIONS, false, &error);
    OK(program);
    ck_assert(program == apart || !agrees);
}

TEST(a_cache_entry_with_any_byte_damaged_is_a_miss) {
    glob_t found;
    size_t size, length;
    setenv("XDG_CACHE_HOME", ".", 1);
    ae_cache_store("key", (const unsigned char *)"value", 5);
    unsigned char *value = ae_cache_load("key", &size);
    ck_assert(value && size == 5 && memcmp(value, "value", 5) == 0);
    ck_assert_int_eq(glob("aetrain/*", 0, NULL, &found), 0);
    char *entry = ae_read_file(found.gl_pathv[0], 100, &length, &error);
    for (size_t i = 0; i < length; i++) {
        OK(ae_write_bytes(found.gl_pathv[0], entry, i, &error));
        ck_assert_ptr_null(ae_cache_load("key", &size));
        entry[i] ^= 1;
        OK(ae_write_bytes(found.gl_pathv[0], entry, length, &error));
        ck_assert_ptr_null(ae_cache_load("key", &size));
        entry[i] ^= 1;
    }
    free(value);
    free(entry);
    globfree(&found);
}

TEST(a_cache_entry_has_one_maker_at_a_time_and_nobody_waits_for_ever) {
    setenv("XDG_CACHE_HOME", ".", 1);
    const int first = ae_cache_lock("key", 0), other = ae_cache_lock("other key", 0);
    ck_assert(first >= 0 && other >= 0);
    const double start = ae_now();
    ck_assert_int_lt(ae_cache_lock("key", 0.1), 0);
    ck_assert_double_ge(ae_now(), start + 0.1);
    ck_assert_int_ge(dup(first), 0); /* as a forked child has it */
    ae_cache_unlock(first);
    ck_assert_int_ge(ae_cache_lock("key", 0), 0);
    ck_assert_int_lt(ae_cache_lock("other key", 0), 0);
}

TEST(a_program_is_compiled_without_a_folder_for_the_cache) {
    ae_device *device = open_compute(CLBLAST)->queue.device;
    setenv("XDG_CACHE_HOME", "/dev/null", 1);
    OK(ae_program_get(device, (const char *[]){"common/vector.cl", "common/sum.cl", NULL},
                      "-w -DLANES=4 -DON_CPU=0", false, &error));
}

TEST(a_buffer_that_cannot_fit_is_explained) {
    ae_matrix matrix;
    ck_assert(
        !ae_matrix_create(&matrix, &open_compute(CLBLAST)->queue, 1 << 22, 1 << 22, "the weights", &error));
    MENTIONS(error.message, "the weights need 70368744177");
}

TEST(ranks_take_the_best_devices_in_turn) {
    ae_device_list *list = scratch(1, sizeof *list);
    list->count = 4;
    list->devices[1].kind = list->devices[2].kind = list->devices[3].kind = AE_DEVICE_GPU;
    list->devices[2].shares_host_memory = true;
    for (size_t turn = 0; turn < 3; turn++) {
        ck_assert_ptr_eq(ae_choose_device(list, "auto", turn, &error), &list->devices[turn == 1 ? 3 : 1]);
        ck_assert_ptr_eq(ae_choose_device(list, "2", turn, &error), &list->devices[2]);
    }
}

TEST(a_drivers_version_of_opencl_c_is_read) {
    const char *const old[] = {"OpenCL C 1.1 ", "OpenCL C 1.0 Mesa 25.2", "OpenCL C 1", "OpenCL C", ""};
    const char *const new[] = {"OpenCL C 1.2 ", "OpenCL C 1.2 PoCL", "OpenCL C 2.0", "OpenCL C 3.0 "};
    for (size_t i = 0; i < AE_COUNT(old); i++)
        ck_assert_msg(!ae_has_opencl_c_1_2(old[i]), "%s", old[i]);
    for (size_t i = 0; i < AE_COUNT(new); i++)
        ck_assert_msg(ae_has_opencl_c_1_2(new[i]), "%s", new[i]);
}

TEST(a_device_that_is_too_old_is_passed_over_or_named) {
    static ae_device_list list = {
        {{.kind = AE_DEVICE_GPU, .name = "Radeon", .platform = "Clover", .too_old = true},
         {.kind = AE_DEVICE_CPU, .runtime = AE_RUNTIME_RUSTICL},
         {.kind = AE_DEVICE_GPU, .name = "Radeon", .runtime = AE_RUNTIME_RUSTICL}},
        3};
    const char *const wishes[] = {"gpu", "radeon", "0"};
    for (size_t turn = 0; turn < 2; turn++)
        ck_assert_ptr_eq(ae_choose_device(&list, wishes[turn], turn, &error), &list.devices[2]);
    list.count = 2;
    ck_assert_ptr_eq(ae_choose_device(&list, "auto", 0, &error), &list.devices[1]);
    for (size_t i = 0; i < AE_COUNT(wishes); i++) {
        ck_assert_ptr_null(ae_choose_device(&list, wishes[i], 0, &error));
        MENTIONS(error.message,
                 "Radeon cannot be used, since its driver (Clover) does not compile OpenCL C 1.2");
    }
    ck_assert(!ae_device_offers(list.devices, AE_ENGINE_CLBLAST, AE_FP32));
}

/* In rising order of preference. */
static const struct {
    const char *platform, *default_engine;
    bool offers_fused;
} RUNTIMES[] = {{"rusticl", "clblast", false},
                {"AMD Accelerated Parallel Processing", "clblast", true},
                {"Intel(R) OpenCL", "fused", true},
                {"Portable Computing Language", "fused", true}};

TEST(every_rank_takes_the_best_runtime_for_a_cpu) {
    ae_device_list *list = scratch(1, sizeof *list);
    for (size_t i = 0; i < AE_COUNT(RUNTIMES); i++) {
        list->devices[list->count++].runtime = ae_runtime_of(RUNTIMES[i].platform);
        for (size_t turn = 0; turn < 2; turn++)
            ck_assert_ptr_eq(ae_choose_device(list, "auto", turn, &error), &list->devices[i]);
    }
}

TESTS(the_fused_engine_is_the_default_only_on_runtimes_that_are_known_to_run_it, AE_COUNT(RUNTIMES)) {
    ae_device_info info = *ae_compute_device(open_compute(CLBLAST));
    ae_compute compute;
    info.kind = AE_DEVICE_CPU;
    info.runtime = ae_runtime_of(RUNTIMES[_i].platform);
    OK(ae_compute_open(&compute, &info, (ae_compute_options){.engine = AE_ENGINE_AUTO}, &error));
    ck_assert_str_eq(ae_compute_engine_name(&compute), RUNTIMES[_i].default_engine);
    ae_compute_close(&compute);
    const bool opened =
        ae_compute_open(&compute, &info, (ae_compute_options){.engine = AE_ENGINE_FUSED}, &error);
    if (RUNTIMES[_i].offers_fused)
        OK(opened);
    else
        REFUSED(opened, "other than rusticl");
    ae_compute_close(&compute);
}
