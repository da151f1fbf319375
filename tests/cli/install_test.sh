#!/bin/bash
# Installing, and using what was installed. The argument is the build folder.
set -u

build=$(realpath "$1")
checkout=$PWD
export XDG_CACHE_HOME=$build/test-cache
export POCL_CACHE_DIR=$XDG_CACHE_HOME/pocl
# shellcheck source=tests/cli/expect.sh
. tests/cli/expect.sh

make_here() { make --no-print-directory -C "$checkout" BUILD="$(realpath --relative-to="$checkout" "$build")" "$@"; }
exported() { nm -D --defined-only prefix/lib/libaetrain.so | cut -d ' ' -f 3 | sort; }
declared() { cc -E -P prefix/include/aetrain.h | grep -v typedef | grep -oP 'ae_\w+(?=\()|(?<=^ae_application )\w+' | sort; }
silent() { local output && output=$("$@" 2>&1) && [ -z "$output" ]; }

# The row that is taken out shows that the table is written, and not copied.
rewritten_config_page() { grep -v '^| .finetune\.dropout. |' "$checkout/docs/config.md" | "$build/reference"; }

compile() {
    # shellcheck disable=SC2046 # the flags are several words
    cc -std=c11 -Wall -Wextra -Werror example.c "$@" $(pkg-config --cflags --libs "${PKG_OPTIONS[@]}" aetrain)
}

complete_line() {
    local COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMPREPLY
    _aetrain "$1"
    echo "${COMPREPLY[*]}"
}

export PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig PATH=$PWD/prefix/bin:$PATH
expect "install" 0 "" make_here install PREFIX="$PWD/prefix"
expect "a relative prefix" 2 "absolute path" make_here install PREFIX=here
expect "the command" 0 "aetrain $(pkg-config --modversion aetrain | grep . || echo "of no version")" aetrain --version
expect "the soname" 0 "[libaetrain.so.0]" readelf -d prefix/lib/libaetrain.so
expect "functions are exported" 0 "ae_train" exported
expect "only the public functions are exported" 0 "" diff <(exported) <(declared)
expect "the man page" 0 "finetune.dropout" groff -man -Tascii -P-cbou prefix/share/man/man1/aetrain.1
expect "has no faults" 0 "" silent groff -man -ww -z prefix/share/man/man1/aetrain.1
expect "the config page is current" 0 "" diff <(rewritten_config_page) "$checkout/docs/config.md"
expect "an example config says how to get its data" 2 "fetch-mnist.sh" aetrain prefix/share/aetrain/configs/mnist.ini

# shellcheck source=/dev/null
. prefix/share/bash-completion/completions/aetrain
expect "a command is completed" 0 "eval encode export" complete_line aetrain e
expect "an option" 0 "--resume --refine" complete_line aetrain my.ini --re
expect "a key" 0 "finetune.dropout=" complete_line aetrain my.ini --set finetune.dr

# shellcheck disable=SC2016 # these are the manual's backticks
sed -n '/^```c$/,/^```$/{/^```/!p}' "$checkout/docs/c-api.md" >example.c
PKG_OPTIONS=()
expect "the manual's example compiles" 0 "" compile -o shared
expect "and runs" 0 "row 7 is the oddest" env LD_LIBRARY_PATH=prefix/lib ./shared
PKG_OPTIONS=(--static)
expect "it links statically" 0 "" compile prefix/lib/libaetrain.a -Wl,--as-needed -o static
expect "and runs so" 0 "row 7 is the oddest" ./static

expect "uninstall" 0 "" make_here uninstall PREFIX="$PWD/prefix"
expect "leaves no file" 0 "" silent find prefix ! -type d
expect "a staged install" 0 "" make_here install DESTDIR="$PWD/a stage" PREFIX=/opt/ae
expect "names the final place" 0 "libdir=/opt/ae/lib" cat "a stage/opt/ae/lib/pkgconfig/aetrain.pc"
expect "a package" 0 "" make_here deb
expect "needs CLBlast" 0 "libclblast1" dpkg-deb --field "$build"/aetrain_*.deb Depends
expect "and a driver" 0 "opencl-icd" dpkg-deb --field "$build"/aetrain_*.deb Depends

# A system that has no tool but a mock of apt, which prints what it is asked and offers Oclgrind in one version.
mkdir mock
ln -s "$(command -v env)" "$(command -v grep)" "$(command -v id)" mock
ln -s env mock/sudo
printf '#!/bin/sh\necho "apt-get $*"\n' >mock/apt-get
# shellcheck disable=SC2016 # the mock expands this
printf '#!/bin/sh\necho "  Candidate: $OFFERED"\n' >mock/apt-cache
chmod +x mock/apt-*
install_with_mock() { OFFERED=$1 PATH=$PWD/mock "$checkout/tools/packages.sh" install test; }
expect "an optional tool is installed where it is offered" 0 "recommends check oclgrind lib" install_with_mock 21.10
expect "and elsewhere it is named" 0 "without oclgrind" install_with_mock "(none)"
expect "and the others are installed" 0 "recommends check libopenmpi-dev" install_with_mock "(none)"

conclude installing
