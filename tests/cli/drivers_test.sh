#!/bin/bash
# Trains one small model on every usable device, and compares the errors. The argument is the command to test.
set -u

aetrain=$(realpath "$1")
mapfile -t devices < <("$aetrain" devices | awk '/^[0-9]/ { number = $1 } /clblast engine/ { print number }')
if [ "${#devices[@]}" -eq 1 ]; then
    echo "not run with only one OpenCL device"
    exit
fi
# shellcheck source=tests/cli/expect.sh
. tests/cli/expect.sh

awk 'BEGIN { for (row = 0; row < 611; row++) for (i = 1; i <= 53; i++)
    printf "%.3f%s", (1 + sin(row + i / 5)) / 2, (i < 53 ? "," : "\n") }' >rows.csv
printf '%s\n' '[data]' 'train = rows.csv' '[network]' 'layers = 37, 3' '[pretrain]' 'epochs = 3' \
    '[finetune]' 'epochs = 30' 'batch_size = 50' >my.ini

# error_in FOLDER: the training error of the last epoch.
error_in() {
    awk -F , 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == "train_error") column = i } END { print $column }' \
        "$1/metrics.csv"
}

agree() {
    awk -v a="$(error_in "$1")" -v b="$(error_in "$2")" 'BEGIN { print a, b; exit !(a > 0 && (a - b)^2 < (a / 1000)^2) }'
}

for device in "${devices[@]}"; do
    expect "device $device trains" 0 "" "$aetrain" my.ini --device "$device" -o "run$device"
    expect "device $device gives the first one's error" 0 "" agree "run${devices[0]}" "run$device"
    echo "device $device: error $(error_in "run$device")"
done
conclude drivers
