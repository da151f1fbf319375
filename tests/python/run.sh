#!/bin/sh
# Installs the wheel that `make wheel` has built, and runs the tests that need Python. The argument is the build folder.
set -eu

build=$(realpath "$1")
export XDG_CACHE_HOME="$build/test-cache"
export POCL_CACHE_DIR="$XDG_CACHE_HOME/pocl"
export POCL_WORK_GROUP_SPECIALIZATION=0 # each kernel is compiled once, as in tests/run.sh
export POCL_MAX_PTHREAD_COUNT=1         # each core has a test already; see all_threads in conftest.py
export AETRAIN="$build/aetrain"
unset PYTHONDONTWRITEBYTECODE # or every process would compile NumPy and the rest again
tools/venv.sh "$build/venv"
"$build/venv/bin/pip" install --quiet --disable-pip-version-check --no-deps --force-reinstall "$build"/aetrain-*.whl
"$build/venv/bin/pytest" -q -p no:cacheprovider -n "$(nproc)" --dist worksteal tests/python
