#!/bin/bash
# Checks the format of all code, and lints it. The arguments are the build folder and the C flags.
set -euo pipefail

build=$1
shift
tools/packages.sh install build test lint
python=$build/lint-tools/bin
if [ ! -x "$python/mypy" ]; then
    python3 -m venv "$build/lint-tools"
    "$python/pip" install --quiet ruff==0.14.0 mypy==1.18.2 clang-format==18.1.8
fi

mapfile -t sources < <(find src tests -name '*.c')
mapfile -t others < <(find include src tests cl -name '*.h' -o -name '*.cl')
mapfile -t scripts < <(find tools tests -name '*.sh')

"$python/clang-format" --dry-run --Werror "${sources[@]}" "${others[@]}"
shellcheck .ci/run "${scripts[@]}"
"$python/ruff" format --check tools
"$python/ruff" check tools
"$python/mypy" tools
${CC:-cc} "$@" -iquote tests -Werror -fsyntax-only "${sources[@]}"
printf '%s\n' "${sources[@]}" | xargs -P "$(nproc)" -I {} clang-tidy --quiet {} -- "$@" -iquote tests 2>&1 |
    { grep -v ' generated\.$' || true; }
echo "lint: clean"
