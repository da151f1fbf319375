#!/bin/sh
# Finds what a job needs and this machine lacks.
#   packages.sh check GROUP...     name the missing Debian packages, and fail if there are any
#   packages.sh install GROUP...   install them with apt
# The groups are build, run, test, fuzz, python, wheel, deb, fashion and lint.
# A package in OPTIONAL is skipped, with a notice, on a system that does not offer it.
set -eu

OPTIONAL=oclgrind

has_program() {
    command -v "$1" >/dev/null
}

has_header() {
    # shellcheck disable=SC2086 # CC and CPPFLAGS hold several words
    echo "#include <$1>" | ${CC:-cc} ${CPPFLAGS:-} -DCL_TARGET_OPENCL_VERSION=120 -E -x c - >/dev/null 2>&1
}

# need PACKAGE TEST...: prints the package unless the test passes.
need() {
    package=$1
    shift
    "$@" || printf '%s ' "$package"
}

missing_in() {
    case $1 in
    build)
        compiler=${CC:-cc}
        need gcc has_program "${compiler%% *}"
        need libc6-dev has_header stdio.h
        need ocl-icd-opencl-dev has_library OpenCL
        need opencl-c-headers has_header CL/cl.h
        need libclblast-dev has_header clblast_c.h
        need librandom123-dev has_header Random123/threefry.h
        need libinih-dev has_header ini.h
        need zlib1g-dev has_header zlib.h
        need libpng-dev has_header png.h
        need libjpeg-dev has_header jconfig.h
        need libtiff-dev has_header tiffio.h
        need libarchive-dev has_header archive.h
        need libutf8proc-dev has_header utf8proc.h
        need libexif-dev has_header libexif/exif-data.h
        need libcsv-dev has_header csv.h
        need libjansson-dev has_header jansson.h
        need nettle-dev has_header nettle/base64.h
        need libprotobuf-c-dev has_header protobuf-c/protobuf-c.h
        need protobuf-c-compiler has_program protoc-c
        need pkg-config has_program pkg-config
        ;;
    run)
        need pocl-opencl-icd test -e /etc/OpenCL/vendors/pocl.icd
        need curl has_program curl
        need ca-certificates test -e /etc/ssl/certs/ca-certificates.crt
        ;;
    test)
        need check has_header check.h
        need oclgrind has_program oclgrind
        need libopenmpi-dev has_package ompi-c
        need openmpi-bin has_program mpirun
        need locales test -e /usr/share/i18n/locales/de_DE
        need groff-base has_program groff
        need clang has_program clang
        ;;
    python)
        need python3-venv sh -c 'python3 -c "import ensurepip" 2>/dev/null'
        ;;
    wheel)
        need patchelf has_program patchelf
        ;;
    deb)
        need dpkg-dev has_program dpkg-shlibdeps
        ;;
    fuzz)
        need clang has_program clang
        need libclang-rt-dev has_fuzzer
        ;;
    fashion)
        need dataset-fashion-mnist test -d /usr/share/datasets/fashion-mnist
        ;;
    lint)
        for program in clang-tidy shellcheck; do
            need "$program" has_program "$program"
        done
        ;;
    *)
        echo "packages.sh: there is no group '$1'" >&2
        exit 2
        ;;
    esac
}

has_package() {
    pkg-config --exists "$1" 2>/dev/null
}

has_library() {
    # shellcheck disable=SC2086 # CC and LDFLAGS hold several words
    ${CC:-cc} ${LDFLAGS:-} -shared -o /dev/null "-l$1" >/dev/null 2>&1
}

has_fuzzer() {
    echo 'int LLVMFuzzerTestOneInput(void) { return 0; }' |
        clang -fsanitize=fuzzer,address -x c - -o /dev/null >/dev/null 2>&1
}

# Without its lists of packages, apt knows of none.
is_offered() {
    has_program apt-get || return
    # shellcheck disable=SC2016 # apt expands this
    [ -n "$(apt-get indextargets --format '$(FILENAME)' 'Created-By: Packages')" ] || $sudo apt-get update -qq >&2
    LC_ALL=C apt-cache policy "$1" | grep -q 'Candidate: [0-9]'
}

action=$1
shift
sudo=
[ "$(id -u)" -eq 0 ] || sudo=sudo
wanted=$(for group in "$@"; do missing_in "$group"; done)
missing=
for package in $wanted; do
    case " $OPTIONAL " in
    *" $package "*)
        if [ "$action" = check ] || ! is_offered "$package"; then
            echo "Going without $package, which is optional. The tests that need it are skipped." >&2
            continue
        fi
        ;;
    esac
    missing=${missing:+$missing }$package
done
[ -n "$missing" ] || exit 0

if [ "$action" = check ] || ! has_program apt-get; then
    echo "These packages are missing (by their Debian and Ubuntu names): $missing" >&2
    [ "$action" != check ] || echo "Install them, or let 'make setup' do it." >&2
    exit 1
fi

echo "Installing with ${sudo:+sudo }apt-get: $missing" >&2
$sudo apt-get update -qq
# shellcheck disable=SC2086 # one word for each package
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
