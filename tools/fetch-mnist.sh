#!/bin/sh
# Fetches the files that a list of checksums names into a folder, and keeps only those that match.
#   fetch-mnist.sh [CHECKSUMS FOLDER]     by default MNIST's, to where the example configs look for it
# MNIST_MIRROR is another address, or a folder, to take them from.
set -eu

checksums=${1:-$(dirname "$0")/../data/mnist.sha256}
folder=${2:-$(dirname "$0")/../data/mnist}
source=${MNIST_MIRROR:-https://ossci-datasets.s3.amazonaws.com/mnist}

# The checksum is of the content, so a mirror may compress it as it likes, or not at all.
is_intact() {
    [ -f "$1" ] && [ "$(gzip -cdf <"$1" 2>/dev/null | sha256sum | cut -d ' ' -f 1)" = "$2" ]
}

fetch() {
    case $source in
    *://*) curl --fail --silent --show-error --location --connect-timeout 15 --speed-time 30 --output "$2" "${source%/}/$1.gz" ;;
    *) if [ -f "$source/$1" ]; then gzip -c "$source/$1" >"$2"; else cat "$source/$1.gz" >"$2"; fi ;;
    esac
}

mkdir -p "$folder"
partial=$folder/download.$$.partial
trap 'rm -f "$partial"' EXIT
while read -r checksum name; do
    is_intact "$folder/$name.gz" "$checksum" && continue
    echo "Fetching $name.gz from $source" >&2
    if ! fetch "$name" "$partial"; then
        echo "Could not fetch $name.gz. MNIST_MIRROR can name another address or a folder." >&2
        exit 1
    fi
    if ! is_intact "$partial" "$checksum"; then
        echo "$name.gz from $source has the wrong checksum, and was not kept." >&2
        exit 1
    fi
    mv "$partial" "$folder/$name.gz"
done <"$checksums"
