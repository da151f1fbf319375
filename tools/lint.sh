#!/bin/bash
# Checks the format of all code, and lints it. The arguments are the build folder and the C flags.
set -euo pipefail

build=$1
shift
tools/venv.sh "$build/venv"
python=$build/venv/bin

mapfile -t sources < <(find src tests tools -name '*.c')
mapfile -t others < <(find include src tests cl -name '*.h' -o -name '*.cl')
mapfile -t scripts < <(find packaging tools tests -name '*.sh')

"$python/clang-format" --dry-run --Werror "${sources[@]}" "${others[@]}"
shellcheck .ci/run "${scripts[@]}" "$build/completion.bash"
"$python/ruff" format --check tools tests
"$python/ruff" check tools tests
"$python/mypy" tools
"$python/python" tools/check_layers.py "$build"
${CC:-cc} "$@" -iquote tests -Werror -fsyntax-only "${sources[@]}"
# The analyser's default budget for a function is 225,000 nodes, which takes it minutes.
budget=(-Xclang -analyzer-config -Xclang max-nodes=40000)
printf '%s\n' "${sources[@]}" |
    xargs -P "$(nproc)" -I {} clang-tidy --quiet {} -- "$@" -iquote tests "${budget[@]}" 2>&1 |
    { grep -v ' generated\.$' || true; }
echo "lint: clean"
