#!/bin/bash
# The command and the set-up scripts, as a user meets them. The argument is the command to test.
set -u

aetrain=$(realpath "$1")
checkout=$PWD
# shellcheck source=tests/cli/expect.sh
. tests/cli/expect.sh

only_output() { "$@" 2>/dev/null; }
small_stack() (ulimit -s 1024 && "$@")
# As a user has it, PoCL compiles each kernel again for the size of its launch.
specialised() { env -u POCL_WORK_GROUP_SPECIALIZATION "$@"; }
lacks() { [ -s "$2" ] && ! grep -q "$1" "$2"; }
inodes() { stat -c '%i %n' "$@"; }

# interrupt WORD ARGUMENTS...: stops the command once it has printed the word.
interrupt() {
    : >log
    "$aetrain" "${@:2}" 2>>log &
    for _ in $(seq 600); do
        grep -q "$1" log && break
        sleep 0.1
    done
    sleep 0.2
    kill -TERM $!
    kill -TERM $! # as `timeout` does
    wait $!
    local code=$?
    grep "$1" log && return $code
}

# Kills a run twenty times, each time a random moment after it has resumed. Some kill must find it unfinished.
kill_and_resume() {
    local unfinished=0
    RANDOM=1
    for _ in $(seq 20); do
        : >kills
        "$aetrain" "$@" -o killed --resume --set run.checkpoint_seconds=0 2>>kills &
        until grep -q '^network' kills || ! kill -0 $! 2>/dev/null; do sleep 0.01; done
        sleep "0.$((RANDOM % 2))$((RANDOM % 10))"
        kill -KILL $! 2>/dev/null
        wait $! 2>/dev/null
        [ $? -eq 137 ] && [ ! -e killed/model.safetensors ] && unfinished=$((unfinished + 1))
    done
    [ "$unfinished" -gt 0 ] && "$aetrain" "$@" -o killed --resume
}

mkdir sub no-drivers
{
    printf '\0\0\10\3\0\0\0\62\0\0\0\4\0\0\0\4'
    seq 1000 | head -c 800
} >sub/rows.idx
printf '[data]\ntrain = rows.idx\ntest = rows.idx\n[network]\nlayers = 8, 4, 2\n[finetune]\nepochs = 2\n[device]\nselect = cpu\n' >sub/tiny.ini

expect "help" 0 "aetrain eval MODEL DATA" only_output "$aetrain" --help
expect "version" 0 "aetrain 0." only_output "$aetrain" --version
expect "no arguments" 2 "--help" "$aetrain"
expect "an unknown option" 2 "--fast" "$aetrain" sub/tiny.ini --fast
expect "an unknown command" 2 "'evaluate'" "$aetrain" evaluate a b
expect "a missing operand" 2 "MODEL DATA" "$aetrain" eval a
expect "a misspelt key" 2 "did you mean 'epochs'" "$aetrain" sub/tiny.ini --set finetune.epoch=1
expect "missing data" 2 "$PWD/rows.idx" "$aetrain" sub/tiny.ini --set data.train=rows.idx
expect "devices" 0 "clblast engine: fp32" "$aetrain" devices
expect "a small stack" 1 "ulimit -s" small_stack "$aetrain" sub/tiny.ini
expect "no devices" 1 "no OpenCL device" env OCL_ICD_VENDORS="$PWD/no-drivers" "$aetrain" devices

expect "training prints its result" 0 "test error" only_output specialised "$aetrain" sub/tiny.ini
expect "the run folder is complete" 0 "" ls runs/tiny/{config.ini,model.safetensors,metrics.csv,summary.json,report.html} \
    runs/tiny/weights/{weight5.bin,bias5.bin,offset.bin,scale.bin,manifest.json}
expect "a run is kept" 2 "--force" "$aetrain" sub/tiny.ini
expect "an input is kept" 2 "is an input" "$aetrain" runs/tiny/config.ini -o runs/tiny --force
expect "a run's config runs" 0 "finetune  epoch 2/2" specialised "$aetrain" train runs/tiny/config.ini -o again
expect "and repeats the run" 0 "" cmp runs/tiny/model.safetensors again/model.safetensors
reported=$(sed -n 's/.*"test_error": \([0-9.]\{6\}\).*/\1/p' again/summary.json)
expect "eval repeats the error" 0 "\"error\": ${reported:-what summary.json lacks}" "$aetrain" eval again sub/rows.idx --json --device cpu
expect "eval refuses another width" 2 "the model takes 4" "$aetrain" eval "$checkout/tests/fixtures/model-v1.safetensors" sub/rows.idx
rm again/report.html
expect "report" 0 "" "$aetrain" report again --device cpu
expect "report rebuilds the page" 0 "worst test rows" cat again/report.html

echo mine >again/weights/notes.txt
expect "divergence" 1 "diverged" "$aetrain" sub/tiny.ini -o again --force --set finetune.learning_rate=1e6
expect "divergence keeps the old run" 0 "" cmp runs/tiny/model.safetensors again/model.safetensors
expect "a run has a third layer" 0 "" test -e again/weights/weight2.bin
expect "a profile" 0 "queue us" "$aetrain" sub/tiny.ini -o again --force --set network.layers=2 --profile -q
expect "force drops stale layers" 1 "" test -e again/weights/weight2.bin
expect "force keeps other files" 0 "mine" cat again/weights/notes.txt
expect "a signal" 143 "" interrupt finetune sub/tiny.ini -o stopped --set finetune.epochs=1000000
expect "no bar outside a terminal" 0 "" lacks $'\r' log
expect "it leaves a checkpoint" 0 "resuming finetune" "$aetrain" sub/tiny.ini -o stopped --resume
long=(sub/tiny.ini --set pretrain.epochs=150 --set finetune.epochs=450 --set run.memory=1K --set finetune.batch_size=30)
"$aetrain" "${long[@]}" -o unbroken -q >/dev/null
expect "a run that is killed again and again" 0 "resuming" kill_and_resume "${long[@]}"
expect "ends with the same bytes" 0 "" cmp unbroken/model.safetensors killed/model.safetensors
expect "and no leftovers" 0 "" diff <(ls -A unbroken 2>&1) <(ls -A killed 2>&1)
truncate --size=-1 killed/checkpoint.safetensors
expect "a damaged checkpoint" 2 "killed/checkpoint.safetensors is truncated" "$aetrain" "${long[@]}" -o killed --resume
expect "spoils no model" 0 "" cmp unbroken/model.safetensors killed/model.safetensors
expect "init" 0 "its name suggests an identifier" only_output "$aetrain" init "$checkout/tests/fixtures/flowers.csv" -o new/flowers.ini
expect "init needs its output" 2 "-o CONFIG.ini" "$aetrain" init sub/rows.idx
expect "its config runs, and counts gaps" 0 "1 of the" "$aetrain" new/flowers.ini --device cpu
expect "encode" 0 "wrote 6 rows" specialised "$aetrain" encode runs/flowers "$checkout/tests/fixtures/flowers.csv" -o codes.csv --refine --device cpu
expect "score" 0 "0 of 6 rows" "$aetrain" score runs/flowers "$checkout/tests/fixtures/flowers.csv" -o scores.csv --threshold 1e9 --device cpu
expect "sample" 0 "wrote 3 samples" "$aetrain" sample runs/tiny -n 3 --rbm 0 --means -o samples.png --device cpu
mkdir drawn
expect "a signal to another command" 143 "" interrupt device sample runs/tiny -o drawn/rows.csv --rbm 0 --set apply.gibbs_steps=100000000 --device cpu
expect "leaves no file" 0 "" rmdir drawn
expect "a key of training" 2 "no effect on sample" "$aetrain" sample runs/tiny -o samples.csv --set pretrain.gibbs_steps=5
expect "likelihood" 0 '"method": "exact"' specialised "$aetrain" likelihood runs/tiny sub/rows.idx --json --device cpu
seq 50 | cut -c1 >labels.txt
expect "a classifier" 0 "% wrong" "$aetrain" sub/tiny.ini -o sorter --set network.classifier=yes \
    --set data.train_labels=labels.txt --set data.test_labels=labels.txt
expect "classify" 0 "of the 50 with a label" "$aetrain" classify sorter sub/rows.idx --labels labels.txt --device cpu
rm sorter/report.html
expect "its report" 0 "" "$aetrain" report sorter --device cpu
expect "is rebuilt" 0 "" test -s sorter/report.html
expect "an option of another command" 2 "decode does not take --refine" "$aetrain" decode runs/flowers codes.csv -o rows.csv --refine
expect "a file in the way" 2 "a file has that name" "$aetrain" sub/tiny.ini -o log/run
expect "the input's width among the layers" 0 "repeats the input's width" "$aetrain" sub/tiny.ini -o wide --set network.layers=16,2
{ head -c 16 sub/rows.idx && head -c 800 /dev/zero | tr '\0' '\1'; } >faint.idx
seq -s, 300 315 >bright.csv
expect "values past what logistic units take" 0 "Nothing is clipped" "$aetrain" eval again bright.csv --device cpu
expect "rows on another scale" 0 "the model expects 0 to 1" "$aetrain" eval again faint.idx --device cpu

# An entry that is written again is a new file, and so has another inode.
cached=(env XDG_CACHE_HOME="$PWD/cache" "$aetrain" eval again sub/rows.idx --device cpu)
expect "an empty cache" 0 "on 50 rows" "${cached[@]}"
entries=(cache/aetrain/kernels/*)
expect "programs are cached" 0 "" test -s "${entries[0]}"
inodes "${entries[@]}" >written
expect "a full cache" 0 "on 50 rows" "${cached[@]}"
expect "is read, and not written" 0 "" cmp written <(inodes "${entries[@]}" 2>&1)
truncate --no-create --size=-9 "${entries[0]}"
cp "${entries[0]}" damaged
expect "a damaged cache" 0 "on 50 rows" "${cached[@]}"
expect "is mended" 1 "" cmp -s damaged "${entries[0]}"

fetch=$checkout/tools/fetch-mnist.sh
(cd sub && sha256sum rows.idx) >sums
mkdir mirror wrong
gzip -c sub/rows.idx >mirror/rows.idx.gz
gzip -c sums >wrong/rows.idx.gz
expect "fetch from a folder" 0 "Fetching" env MNIST_MIRROR=sub "$fetch" sums one
expect "fetch from an address" 0 "Fetching" env MNIST_MIRROR="file://$PWD/mirror/" "$fetch" sums two
expect "both give the file" 0 "" cmp <(gzip -cd one/rows.idx.gz two/rows.idx.gz) <(cat sub/rows.idx sub/rows.idx)
expect "fetch only once" 0 "" env MNIST_MIRROR=absent "$fetch" sums two
expect "fetch a wrong file" 1 "wrong checksum" env MNIST_MIRROR=wrong "$fetch" sums three
expect "fetch from nowhere" 1 "MNIST_MIRROR" env MNIST_MIRROR=absent "$fetch" sums three
expect "a failed fetch keeps nothing" 0 "" rmdir three
expect "missing packages are named" 1 "libclblast-dev" env CPPFLAGS=-nostdinc "$checkout/tools/packages.sh" check build

conclude command
