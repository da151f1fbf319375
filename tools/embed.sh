#!/bin/sh
# Prints a C file that holds each given text file as a string. See src/base/embedded.h.
set -eu

echo '#include "base/embedded.h"'
echo '#include <stddef.h>'
number=0
for file in "$@"; do
    echo "static const unsigned char FILE_${number}[] = {"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '0};'
    number=$((number + 1))
done

echo 'const ae_embedded_file AE_EMBEDDED_FILES[] = {'
number=0
for file in "$@"; do
    case $file in
    cl/* | src/*) name=${file#*/} ;;
    *) name=${file##*/} ;;
    esac
    echo "    {\"$name\", (const char *)FILE_$number},"
    number=$((number + 1))
done
echo '    {NULL, NULL}};'
