"""Trains on ten copies of MNIST: held in memory, streamed, and streamed from a file sorted by class."""

import argparse
import csv
import gzip
import json
import random
import struct
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

COPIES = 10
SIDE = 28


@dataclass(frozen=True)
class Run:
    rates: dict[str, float]  # rows a second, in the last epoch of each stage
    seconds: float
    test_error: float
    megabytes: float  # the peak outside the page cache
    model: bytes


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--aetrain", default="build/aetrain", help="the command to time")
    parser.add_argument("--mnist", type=Path, default=Path("data/mnist"), help="the folder of its files")
    parser.add_argument("--memory", default="200M", help="the budget while streaming")
    parser.add_argument("--layers", default="512, 256, 30")
    parser.add_argument("--epochs", type=int, default=1, help="of each stage")
    parser.add_argument("--device", default="auto")
    return parser.parse_args()


def write_rows(path: Path, pixels: bytes, numbers: list[int]) -> None:
    size = SIDE * SIDE
    with path.open("wb") as file:
        file.write(struct.pack(">4B3I", 0, 0, 8, 3, len(numbers), SIDE, SIDE))
        file.writelines(pixels[number * size : (number + 1) * size] for number in numbers)


def peak_megabytes(process: subprocess.Popen[bytes]) -> float:
    peak = 0
    while process.poll() is None:
        for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
            if line.startswith("RssAnon:"):
                peak = max(peak, int(line.split()[1]))
        time.sleep(0.02)
    return peak / 1024


def train(options: argparse.Namespace, rows: Path, memory: str) -> Run:
    folder, config = rows.with_suffix(".run"), rows.with_suffix(".ini")
    config.write_text(
        f"[data]\ntrain = {rows.name}\ntest = {options.mnist.resolve()}/t10k-images-idx3-ubyte.gz\n"
        f"[network]\nlayers = {options.layers}\n"
        f"[pretrain]\nepochs = {options.epochs}\n[finetune]\nepochs = {options.epochs}\n"
        f"[device]\nselect = {options.device}\nprecision = fastest\n[run]\nmemory = {memory}\n"
    )
    process = subprocess.Popen(
        [options.aetrain, config, "-o", folder, "--force", "--quiet"], stdout=subprocess.DEVNULL
    )
    megabytes = peak_megabytes(process)
    if process.returncode:
        sys.exit(process.returncode)
    summary = json.loads((folder / "summary.json").read_text())
    rates = {
        f"{epoch['stage']} {epoch['layer']}".strip(): summary["train_rows"] / float(epoch["seconds"])
        for epoch in csv.DictReader((folder / "metrics.csv").read_text().splitlines())
    }
    model = (folder / "model.safetensors").read_bytes()
    return Run(rates, summary["seconds"], summary["test_error"], megabytes, model)


def main() -> None:
    options = parse_arguments()
    pixels = gzip.decompress((options.mnist / "train-images-idx3-ubyte.gz").read_bytes())[16:]
    labels = gzip.decompress((options.mnist / "train-labels-idx1-ubyte.gz").read_bytes())[8:]
    numbers = list(range(len(labels))) * COPIES
    random.Random(1).shuffle(numbers)
    with tempfile.TemporaryDirectory() as name:
        few, shuffled, ordered = (Path(name) / f"{stem}.idx" for stem in ("few", "shuffled", "sorted"))
        write_rows(few, pixels, numbers[:1000])
        write_rows(shuffled, pixels, numbers)
        write_rows(ordered, pixels, sorted(numbers, key=labels.__getitem__))
        train(options, few, options.memory)  # compiles the kernels
        runs = {
            "1,000 rows": train(options, few, options.memory),
            "in memory": train(options, shuffled, "auto"),
            "streamed": train(options, shuffled, options.memory),
            "streamed, sorted": train(options, ordered, options.memory),
        }
    held = runs["in memory"]
    for name, run in runs.items():
        print(f"{name}: {run.megabytes:.0f} MB, {run.seconds:.1f} s, test error {run.test_error:.3f}")
    for stage, rate in held.rates.items():
        share = runs["streamed"].rates[stage] / rate
        print(f"{stage}: {rate:.0f} rows/s in memory, and {share:.0%} of that streamed")
    print(f"the streamed model is {'the same' if runs['streamed'].model == held.model else 'DIFFERENT'}")


if __name__ == "__main__":
    main()
