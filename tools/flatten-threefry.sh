#!/bin/sh
# Prints Random123's threefry header as one file of OpenCL C, under its licence notice.
# The arguments are the C compiler and its preprocessor flags.
set -eu

header=$(echo '#include <Random123/threefry.h>' | "$@" -M -x c - | grep -o '[^ ]*Random123/threefry\.h' | head -n 1)
sed '/\*\//q' "$header"
# The header's bare `inline` leaves some OpenCL compilers without a definition.
"$@" -E -P -nostdinc -undef -D__OPENCL_VERSION__=1 '-DR123_STATIC_INLINE=static inline' \
    -I"${header%/Random123/*}" -x c "$header"
