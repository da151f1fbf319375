/* Clang compiles the kernels of a CPU for 64-bit Arm, as PoCL would on such a machine. */
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/ivf_index.h"
#include "analysis/solver.h"
#include "engine/engine.h"
#include "engine/speed.h"
#include "ops/epilogues.h"
#include "support.h"

static void plan_every_op(ae_compute *compute, const ae_engine *engine) {
    const ae_matrix values = put_rows(compute, (double[]){1}, 1, 1).values;
    ae_ops ops = {0};
    ae_ops_add(&ops, ae_op_activate("uncommon", ae_elements(values), AE_NO_MATRIX, AE_TANH, values));
    compute->engine = engine;
    ck_assert(!ae_ops_run_once(compute, &ops, (ae_step){0}, &error));
}

/* No other process is allowed to compile them, so each call fails once the device has its source. */
static void ask_for_programs(ae_compute *compute) {
    ae_solver solver;
    ae_searcher searcher;
    double number;
    compute->compiles_apart = true;
    plan_every_op(compute, &AE_CLBLAST_ENGINE);
    plan_every_op(compute, &AE_FUSED_CPU_ENGINE);
    ck_assert(!ae_measure_ceiling(compute, &number, &error));
    ck_assert(!ae_compute_squares(compute, compute->partial_sums, &number, &error));
    ck_assert(!ae_compute_program(compute, (const char *[]){"analysis/conditionals.cl", NULL}, "", &error));
    ck_assert(!ae_solver_open(&solver, compute, 1, 1, 1, &error));
    ae_solver_close(&solver);
    for (int bits = 0; bits < 2; bits++) {
        const ae_ivf_index index = ae_ivf_shape(100, 30, bits);
        ck_assert(!ae_searcher_open(&searcher, &index, ae_slicer_for(compute, NULL), &error));
        ae_searcher_close(&searcher);
    }
}

/* `words` has the arguments, with spaces between them. */
static void run_clang(const char *words) {
    char *arguments[64] = {"clang", "--target=aarch64-linux-gnu", "-O0", "-S"};
    char *rest = memcpy(scratch(strlen(words) + 1, 1), words, strlen(words));
    for (size_t count = 4; rest && count + 1 < AE_COUNT(arguments);) {
        char *word = strsep(&rest, " ");
        if (*word)
            arguments[count++] = word;
    }
    pid_t process;
    int status;
    ck_assert_int_eq(posix_spawnp(&process, "clang", NULL, NULL, arguments, environ), 0);
    ck_assert(waitpid(process, &status, 0) == process && status == 0);
}

/* Writes kernels.ll and kernels.s. A source's first line ends with its options. */
static void compile(const char *source) {
    static const char CONVENTION[] = "spir_kernel";
    const char *end = strchr(source, '\n'), *bar = memrchr(source, '|', (size_t)(end - source));
    char words[2048];
    snprintf(words, sizeof words, "-emit-llvm -D__OPENCL_VERSION__=120 kernels.cl%.*s", (int)(end - bar - 1),
             bar + 1);
    write_text("kernels.cl", source);
    run_clang(words);
    /* A runtime makes ordinary functions of the kernels before it generates code. */
    char *code = read_text("kernels.ll");
    for (char *found = code; (found = strstr(found, CONVENTION));)
        memset(found, ' ', strlen(CONVENTION));
    write_text("kernels.ll", code);
    run_clang("kernels.ll");
}

TEST(the_kernels_compile_for_aarch64_with_a_real_acquire_and_release) {
    unsetenv("AETRAIN_TEST_DEVICE");
    setenv("AETRAIN_VECTOR_WIDTH", "4", true);
    setenv("XDG_CACHE_HOME", ".", true);
    ae_compute *compute = open_compute(FUSED);
    ask_for_programs(compute);
    size_t count = 0, fenced = 0;
    for (const ae_built_program *built = compute->queue.device->programs; built; built = built->next) {
        compile(built->source);
        const char *code = read_text("kernels.ll");
        count++;
        fenced += strstr(code, "fence acquire") && strstr(code, "fence release") &&
                  strstr(read_text("kernels.s"), "\tdmb\t");
    }
    ck_assert_uint_eq(count, 8);
    ck_assert_uint_eq(fenced, 1);
}
