#!/bin/sh
# Gives a folder a Python with the tools in requirements.txt.
set -eu

list=$(dirname "$0")/requirements.txt
# One caller installs, and the others wait for it.
mkdir -p "$1"
exec 9>"$1/.lock"
flock 9
cmp -s "$list" "$1/requirements.txt" && exit
python3 -m venv "$1"
# Most of these modules are never imported, and Python compiles the others when they are.
"$1/bin/pip" install --no-compile --quiet --disable-pip-version-check -r "$list"
cp "$list" "$1/"
