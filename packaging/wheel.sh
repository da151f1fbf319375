#!/bin/sh
# Makes a Python wheel that needs only an OpenCL driver. The argument is the build folder, which gets it.
set -eu

build=$1
# auditwheel looks for patchelf on the path.
PATH=$(realpath "$build")/venv/bin:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# logged COMMAND...: shows its output only if it fails.
logged() {
    "$@" >"$scratch/log" 2>&1 || { cat "$scratch/log" >&2 && exit 1; }
}

# The licences of the bundled libraries ask that their notices go with them.
copy_notices() {
    mkdir -p "$1"
    ldd "$build/python/libaetrain.so" | while read -r name _ path _; do
        [ -n "$(find "$scratch"/files/*/aetrain.libs -name "${name%%.so*}[-.]*")" ] || continue
        package=$(dpkg-query --search "*/$(basename "$(realpath "$path")")" 2>/dev/null | sed 's/:.*//; q')
        cp "/usr/share/doc/$package/copyright" "$1/$package" 2>/dev/null ||
            echo "The wheel lacks the licence notice of $name, since no Debian package has it." >&2
    done
    # Debian's notices refer to these for the full texts.
    [ ! -d /usr/share/common-licenses ] || cp -rL /usr/share/common-licenses "$1"
}

AETRAIN_BUILD=$build logged pip wheel --no-build-isolation --no-deps --wheel-dir "$scratch/plain" .
logged auditwheel repair --zip-compression-level 0 --wheel-dir "$scratch/repaired" "$scratch"/plain/*.whl
logged wheel unpack --dest "$scratch/files" "$scratch"/repaired/*.whl
copy_notices "$(echo "$scratch"/files/*/*.dist-info)/licenses/bundled"
rm -f "$build"/aetrain-*.whl
logged wheel pack --dest-dir "$build" "$scratch"/files/*
ls "$build"/aetrain-*.whl
