#include "base/resources.h"

#include "base/host_buffer.h"
#include "support.h"

#define NONE SIZE_MAX
#define VERSION_2 "30 20 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
#define OTHER_MOUNTS "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n21 20 0:5 / /proc rw - proc proc rw\n"

/* Mock systems. `files` has pairs of a path below sys/fs/cgroup and its content. */
static const struct {
    const char *name, *groups, *mounts, *files[12];
    ae_cgroup_limits expected;
} SYSTEMS[] = {
    {"a container",
     "0::/\n",
     OTHER_MOUNTS VERSION_2,
     {"memory.max", "1000\n", "cpu.max", "150000 100000\n"},
     {1000, 2}},
    {"no limits",
     "0::/a\n",
     VERSION_2,
     {"a/memory.max", "max\n", "a/memory.high", "max\n", "a/cpu.max", "max 100000\n"},
     {NONE, NONE}},
    {"a Slurm job, whose limits are above its task",
     "0::/job/step/task\n",
     VERSION_2,
     {"job/step/task/memory.max", "max\n", "job/step/memory.max", "9000\n", "job/memory.max", "4000\n",
      "job/step/cpu.max", "300 100\n", "other/memory.max", "5\n"},
     {4000, 3}},
    {"systemd's MemoryHigh and a small quota",
     "0::/user.slice/a:b.scope\n",
     VERSION_2,
     {"user.slice/a:b.scope/memory.high", "700\n", "user.slice/memory.max", "800\n",
      "user.slice/a:b.scope/cpu.max", "1000 100000\n"},
     {700, 1}},
    {"version 1, beside an empty version 2",
     "5:cpuset:/x\n4:memory:/m/n\n3:cpuacct,cpu:/c/d\n1:name=systemd:/x\n0::/x\n",
     "31 30 0:27 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"
     "32 30 0:28 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
     "33 30 0:29 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n"
     "34 30 0:30 / /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpuacct,cpu\n",
     {"memory/m/n/memory.limit_in_bytes", "9223372036854771712\n", "memory/m/memory.limit_in_bytes", "600\n",
      "cpu,cpuacct/c/d/cpu.cfs_quota_us", "-1\n", "cpu,cpuacct/c/d/cpu.cfs_period_us", "100000\n",
      "cpu,cpuacct/c/cpu.cfs_quota_us", "200000\n", "cpu,cpuacct/c/cpu.cfs_period_us", "50000\n"},
     {600, 4}},
    {"a container in version 1, with a limit above what it sees",
     "4:memory:/pod\\x2d1/box/inner\n",
     "33 30 0:29 /pod\\134x2d1/box /sys/fs/cgroup/the\\040memory rw - cgroup cgroup rw,memory\n",
     {"the memory/memory.limit_in_bytes", "900\n", "the memory/inner/memory.stat",
      "cache 1\nhierarchical_memory_limit 300\nhierarchical_memsw_limit 2\n"},
     {300, NONE}},
    {"a mount of another cgroup",
     "0::/box2\n",
     "30 20 0:26 /box /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n",
     {"memory.max", "5\n"},
     {NONE, NONE}},
    {"a process outside its namespace", "0::/../box\n", VERSION_2, {"memory.max", "5\n"}, {NONE, NONE}},
    {"nothing mounted", "0::/\n", OTHER_MOUNTS, {"memory.max", "5\n"}, {NONE, NONE}},
    {"damaged files",
     "\n:\n4:memory\n0::/",
     "\n - \n1 2 - cgroup2 a b\n1 2 3 / \\0 - cgroup\n" VERSION_2,
     {"memory.max", "", "memory.high", "99999999999999999999999x", "cpu.max", "100 0"},
     {LLONG_MAX, NONE}},
};

static void write_mock(const char *folder, const char *name, const char *text) {
    ae_path path;
    OK(ae_path_format(&path, &error, "%s/%s", folder, name));
    char *slash = strrchr(path.text, '/');
    *slash = '\0';
    OK(ae_make_folder(path.text, &error));
    *slash = '/';
    write_text(path.text, text);
}

TESTS(the_tightest_limits_above_a_process_are_found, AE_COUNT(SYSTEMS)) {
    const char *const *files = SYSTEMS[_i].files;
    write_mock("proc/self", "cgroup", SYSTEMS[_i].groups);
    write_mock("proc/self", "mountinfo", SYSTEMS[_i].mounts);
    for (size_t i = 0; i < AE_COUNT(SYSTEMS[_i].files) && files[i]; i += 2)
        write_mock("sys/fs/cgroup", files[i], files[i + 1]);
    const ae_cgroup_limits found = ae_cgroup_read_limits("."), expected = SYSTEMS[_i].expected;
    ck_assert_msg(found.memory == expected.memory && found.processors == expected.processors,
                  "%s: %zu bytes and %zu processors", SYSTEMS[_i].name, found.memory, found.processors);
}

TEST(a_system_without_proc_has_no_limits) {
    const ae_cgroup_limits found = ae_cgroup_read_limits(".");
    ck_assert(found.memory == NONE && found.processors == NONE);
}

/* The first of `count` ranks. Each may run on `width` processors, which start `stride` after the last's. */
static ae_resources first_share(size_t quota, unsigned count, size_t width, size_t stride) {
    ae_local_ranks own = {.count = 1}, all = {.count = count};
    for (size_t i = 0; i < width; i++) {
        own.on_processor[i] = 1;
        for (size_t rank = 0; rank < count; rank++)
            all.on_processor[rank * stride + i]++;
    }
    return ae_divide_resources((ae_cgroup_limits){6000, quota}, &own, &all);
}

TEST(ranks_divide_the_processors_that_they_share_and_the_limits) {
    ck_assert_uint_eq(first_share(NONE, 1, 8, 0).processors, 8);
    ck_assert_uint_eq(first_share(NONE, 4, 8, 8).processors, 8);
    ck_assert_uint_eq(first_share(NONE, 4, 8, 0).processors, 2);
    ck_assert_uint_eq(first_share(NONE, 6, 12, 0).processors, 2);
    ck_assert_uint_eq(first_share(NONE, 2, 8, 4).processors, 6);
    ck_assert_uint_eq(first_share(NONE, 3, 2, 0).processors, 1);
    ck_assert_uint_eq(first_share(12, 4, 8, 8).processors, 3);
    ck_assert_uint_eq(first_share(1, 4, 8, 8).processors, 1);
    ck_assert_uint_eq(first_share(NONE, 4, 8, 8).memory, 1500);
}

TEST(the_default_budget_is_shared_until_the_ranks_part) {
    const size_t budget = ae_default_budget(), processors = ae_processor_count();
    ae_local_ranks all;
    ae_describe_own_rank(&all);
    all.count *= 4;
    for (size_t i = 0; i < CPU_SETSIZE; i++)
        all.on_processor[i] *= 4;
    ae_share_resources(&all);
    ck_assert_uint_eq(ae_default_budget(), budget / 4);
    ck_assert_uint_eq(ae_processor_count(), ae_max(processors / 4, 1));
    ae_share_resources(NULL);
    ck_assert(ae_default_budget() == budget && ae_processor_count() == processors);
}
