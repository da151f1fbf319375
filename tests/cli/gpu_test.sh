#!/bin/bash
# The kernels that only an H100 or H200 can run, and their fall-backs. The argument is the command to test.
set -u

aetrain=$(realpath "$1")
if ! "$aetrain" devices 2>/dev/null | grep -q 'NVIDIA.*H[12]00'; then
    echo "not run without an H100 or H200"
    exit
fi
# shellcheck source=tests/cli/expect.sh
. tests/cli/expect.sh

awk 'BEGIN { srand(1); for (row = 0; row < 4321; row++) { phase = 6 * rand()
    for (i = 1; i <= 403; i++) printf "%.3f%s", (1 + sin(phase + i / 9)) / 2, (i < 403 ? "," : "\n") } }' >rows.csv
# Pretraining takes the kernel for small batches, and fine-tuning the one for large batches.
printf '%s\n' '[data]' 'train = rows.csv' '[network]' 'layers = 1101, 9' '[pretrain]' 'epochs = 2' \
    '[finetune]' 'epochs = 20' 'batch_size = 1003' '[device]' 'select = gpu' 'engine = fused' \
    'precision = fastest' >my.ini

# train FOLDER VARIABLE...: leaves the output in FOLDER.log.
train() { env "${@:2}" "$aetrain" my.ini -o "$1" >"$1.log" 2>&1; }
same() { cmp <(tensors "$1") <(tensors "$2"); }
tensors() { tail -c 3000000 "$1/model.safetensors"; }

train refused AETRAIN_PTX_TARGET=sm_1 XDG_CACHE_HOME="$PWD/empty" &
train portable AETRAIN_COMPUTE_CAPABILITY=0 &
train first
wait
train older AETRAIN_COMPUTE_CAPABILITY=80
train second
train hurried AETRAIN_SPIN_LIMIT=0

expect "Hopper's kernels are built" 1 "" grep refused first.log
expect "two runs give the same bytes" 0 "" same first second
expect "a wait can time out" 0 "timed out" cat hurried.log
expect "a time-out changes no byte" 0 "" same first hurried
expect "a refusal is told" 0 "the driver refused" cat refused.log
expect "a refusal gives the model of an older card" 0 "" same refused older
expect "the portable form trains in fp32" 0 "fp32" cat portable.log
expect "the portable form writes a model" 0 "" test -s portable/model.safetensors

# A large top-k code has kernels for its whole step. With clipping, it has a launch for each op.
# On the rows above, a change of rounding alone moves its error by a twentieth.
awk 'BEGIN { srand(1); for (row = 0; row < 4321; row++) { a = 3 * rand(); b = 3 * rand(); c = 3 * rand()
    for (i = 1; i <= 403; i++) printf "%.3f%s", sin(a * i) + cos(b * i) + sin(c * i + 1), (i < 403 ? "," : "\n") } }' >waves.csv
printf '%s\n' '[data]' 'train = waves.csv' '[network]' 'layers = 8203' 'code = topk' 'active = 37' '[pretrain]' \
    'epochs = 0' '[finetune]' 'epochs = 5' 'batch_size = 2011' '[device]' 'select = gpu' >top-k.ini
unexplained() { "$aetrain" top-k.ini --json -o "$@" 2>"$1.log" | sed -n 's/.*"unexplained_variance": *\([0-9.e-]*\).*/\1/p'; }
unexplained plain --set device.engine=clblast >plain.txt &
unexplained again --set device.precision=fastest >/dev/null &
unexplained clipped --set device.precision=fastest --set finetune.clip=1e9 >clipped.txt &
unexplained fused --set device.precision=fastest >fused.txt
wait
for run in fused clipped; do
    expect "a $run top-k code is as good as CLBlast's in fp32" 0 "" \
        awk "BEGIN { ratio = $(cat $run.txt) / $(cat plain.txt); exit ratio < 0.98 || ratio > 1.02 }"
done
expect "two top-k runs give the same bytes" 0 "" same fused again
conclude gpu
