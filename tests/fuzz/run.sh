#!/bin/bash
# Fuzzes each parser. The arguments are the built target, and then libFuzzer's options.
# TARGETS picks some of them, and JOBS is how many run at once.
set -eu

fuzzer=$1
shift
work=$(dirname "$fuzzer")/corpus
export XDG_CACHE_HOME=$work/cache

seeds_of() {
    case $1 in
    table | init) echo tests/fixtures/*.csv tests/fuzz/seeds/*.{csv,json} ;;
    compressed) echo tests/fuzz/seeds/*.{gz,bz2,xz,zst,zip,npz} ;;
    encoding) echo tests/fuzz/seeds/*.{text,csv,json,idx,npy} ;;
    config) echo configs/*.ini tests/fixtures/{,*/}*.ini tests/fuzz/seeds/*.ini ;;
    model) echo tests/fixtures/*model*.safetensors tests/fixtures/classifier* tests/fixtures/*/*model.safetensors ;;
    # Without its checksum, a changed file gets as far as the index's own reader.
    index)
        for seed in index-v1 version-2/index; do
            LC_ALL=C sed 's/"crc32"/"spare"/' "tests/fixtures/$seed.safetensors" >"$work/${seed#*/}-seed"
            echo "$work/${seed#*/}-seed"
        done
        ;;
    run) echo tests/fixtures/{,*/}checkpoint*.safetensors tests/fuzz/seeds/metrics.txt ;;
    *) echo tests/fuzz/seeds/*."$1" ;;
    esac
}

fuzz() {
    local name=$1 log=$work/$1.log
    shift
    rm -rf "${work:?}/$name"
    mkdir -p "$work/$name"
    # shellcheck disable=SC2046 # one word for each seed
    cp --backup=numbered $(seeds_of "$name") "$work/$name"
    # A picture may have 2^28 pixels of eight bytes.
    if AETRAIN_FUZZ=$name "$fuzzer" -max_len=4096 -rss_limit_mb=4096 -artifact_prefix="$work/$name-" "$@" \
        "$work/$name" 2>"$log"; then
        echo "fuzz $name: $(tail -n 1 "$log")"
    else
        tail -n 40 "$log"
        return 1
    fi
}

export work fuzzer
export -f fuzz seeds_of
# shellcheck disable=SC2086 # one word for each target
printf '%s\n' ${TARGETS:-table init idx npy mtx sparse svmlight tenx tensors png jpeg tiff pnm \
    compressed encoding labels config model index run} |
    xargs -P "${JOBS:-$(nproc)}" -I {} bash -c 'fuzz "$@"' fuzz {} "$@"
