#!/bin/sh
# Runs all tests on what `make test` has built in the folder given.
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
export ASAN_OPTIONS=use_sigaltstack=0:intercept_tls_get_addr=0

echo "The custom kernels under Oclgrind"
# Optimising and inlining bring in LLVM intrinsics that Oclgrind lacks.
log=$build/oclgrind.log
if ! CK_RUN_CASE=the_custom_kernels_match_at_a_small_size CK_VERBOSITY=minimal XDG_CACHE_HOME=/dev/null \
    oclgrind --build-options "-cl-opt-disable -Dalways_inline=unused" \
    --data-races --uniform-writes --check-api --local-mem-size 49152 "$build/run-tests" 2>"$log" || [ -s "$log" ]; then
    head -n 60 "$log"
    exit 1
fi

echo "The command and the library under ASan and UBSan"
tests/cli/command_test.sh "$build/sanitized/aetrain"
"$build/sanitized/run-tests"
