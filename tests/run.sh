#!/bin/sh
# Runs the C tests on what `make test-c` has built in a folder, a part on each core.
#   run.sh FOLDER [PART]
set -eu

build=$1
# PoCL would hide an integer division by zero on the host.
export POCL_SIGFPE_HANDLER=0
export XDG_CACHE_HOME
XDG_CACHE_HOME=$(realpath "$build")/test-cache
export POCL_CACHE_DIR="$XDG_CACHE_HOME/pocl"
export LSAN_OPTIONS="suppressions=$PWD/tests/leaks.supp:print_suppressions=0"
# By default PoCL compiles each kernel again for the size of its launch. Some of the command's tests cover that.
export POCL_WORK_GROUP_SPECIALIZATION=0
# LLVM, inside PoCL, swaps the signal stack. And the sanitizers of GCC 13 and before misread a block
# of thread-local storage that happens to start 16 bytes into a page, which crashes the leak check.
export ASAN_OPTIONS=use_sigaltstack=0:intercept_tls_get_addr=0:quarantine_size_mb=32

# Optimising and inlining bring in LLVM intrinsics that Oclgrind lacks.
check_kernels() {
    if ! command -v oclgrind >/dev/null; then
        echo "not run, since Oclgrind is not installed"
        return
    fi
    log=$build/oclgrind.log
    if ! CK_RUN_CASE=the_custom_kernels_match_at_a_small_size CK_TIMEOUT_MULTIPLIER=4 XDG_CACHE_HOME=/dev/null \
        oclgrind --build-options "-cl-opt-disable -Dalways_inline=unused" \
        --data-races --uniform-writes --check-api --local-mem-size 49152 "$build/run-tests" 2>"$log" || [ -s "$log" ]; then
        head -n 60 "$log"
        return 1
    fi
}

run_suite() {
    CK_RUN_SUITE=$1 "$build/sanitized/run-tests"
}

# PoCL compiles nearly twice as slowly under ASan, so the suite with the most programs first runs in the plain
# build, to fill the cache. One thread does that at the least cost.
fill_cache() {
    CK_RUN_SUITE=$1 POCL_MAX_PTHREAD_COUNT=1 "$build/run-tests"
}

run_part() {
    case $1 in
    oclgrind) check_kernels ;;
    command) tests/cli/command_test.sh "$build/sanitized/aetrain" ;;
    drivers) env -u POCL_WORK_GROUP_SPECIALIZATION tests/cli/drivers_test.sh "$build/aetrain" ;;
    gpu) tests/cli/gpu_test.sh "$build/aetrain" ;;
    engine) fill_cache "$1" && run_suite "$1" ;;
    *) run_suite "$1" ;;
    esac
}

if [ $# -eq 1 ]; then
    # The long parts go first. Every other suite follows.
    {
        printf '%s\n' engine oclgrind api analysis store command model drivers gpu
        printf '%s\n' tests/*/*_test.c | cut -d / -f 2
    } | awk '!seen[$0]++' | xargs -P "$(nproc)" -n 1 "$0" "$build"
elif output=$(run_part "$2" 2>&1); then
    echo "$2: $(echo "$output" | tail -n 1 | sed "s/^$2: //")"
    echo "$output" | sed -n "s/^skipped: /$2: skipped /p" | sort -u
else
    printf '%s FAILED:\n%s\n' "$2" "$output"
    exit 1
fi
