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

# By default PoCL compiles each kernel again for the size of its launch. The command's tests cover that.
run_suite() {
    CK_RUN_SUITE=$1 POCL_WORK_GROUP_SPECIALIZATION=0 "$2/run-tests"
}

run_part() {
    case $1 in
    oclgrind) check_kernels ;;
    command) tests/cli/command_test.sh "$build/sanitized/aetrain" ;;
    drivers) tests/cli/drivers_test.sh "$build/aetrain" ;;
    gpu) tests/cli/gpu_test.sh "$build/aetrain" ;;
    # PoCL compiles more than twice as slowly under ASan, so the plain build goes first and fills its cache.
    analysis | api | engine | model | train) run_suite "$1" "$build" && run_suite "$1" "$build/sanitized" ;;
    *) run_suite "$1" "$build/sanitized" ;;
    esac
}

if [ $# -eq 1 ]; then
    suites=$(printf '%s\n' tests/*/*_test.c | cut -d / -f 2 | sort -u)
    # shellcheck disable=SC2086 # one word for each suite
    printf '%s\n' oclgrind command $suites drivers gpu | xargs -P "$(nproc)" -n 1 "$0" "$build"
elif output=$(run_part "$2" 2>&1); then
    echo "$2: $(echo "$output" | tail -n 1 | sed "s/^$2: //")"
    echo "$output" | sed -n "s/^skipped: /$2: skipped /p" | sort -u
else
    printf '%s FAILED:\n%s\n' "$2" "$output"
    exit 1
fi
