#!/bin/sh
# Gives a folder a Python with the tools in requirements.txt.
set -eu

list=$(dirname "$0")/requirements.txt
cmp -s "$list" "$1/requirements.txt" && exit
python3 -m venv "$1"
"$1/bin/pip" install --quiet --disable-pip-version-check -r "$list"
cp "$list" "$1/"
