"""Times an epoch of mnist.ini's stages on one rank and on several, each with one CPU thread, in turn."""

import argparse
import csv
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
ROWS = 10_000


def time_steps(arguments: argparse.Namespace, ranks: int, batch: int) -> dict[str, float]:
    """The milliseconds of a step of the first RBM and of fine-tuning: medians over epochs."""
    keys = {
        "data.train": CHECKOUT / "data/mnist/t10k-images-idx3-ubyte.gz",
        "data.test": "",
        "data.test_labels": "",
        "pretrain.epochs": 0,
        "pretrain.0.epochs": 3,
        "pretrain.batch_size": batch,
        "finetune.epochs": 3,
        "finetune.batch_size": batch,
    }
    with tempfile.TemporaryDirectory() as folder:
        command = [arguments.mpirun, "-n", str(ranks), arguments.aetrain, str(CHECKOUT / "configs/mnist.ini")]
        command += ["-q", "-o", folder, "--device=cpu", *(f"--set={k}={v}" for k, v in keys.items())]
        environment = {**os.environ, "POCL_MAX_PTHREAD_COUNT": "1"}
        subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
        with Path(folder, "metrics.csv").open() as file:
            epochs = list(csv.DictReader(file))
    return {
        stage: statistics.median(
            1000 * float(e["seconds"]) * batch / ROWS for e in epochs if e["stage"] == stage
        )
        for stage in ("pretrain", "finetune")
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--aetrain", default=str(CHECKOUT / "build/aetrain"))
    parser.add_argument("--mpirun", default="mpirun")
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--batches", type=int, nargs="+", default=[100, 250, 1000, 5000])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    print(f"stage     batch  ms a step: 1 rank  {arguments.ranks} ranks  ratio")
    for batch in arguments.batches:
        rounds = [
            [time_steps(arguments, n, batch) for n in (1, arguments.ranks)] for _ in range(arguments.rounds)
        ]
        for stage in ("pretrain", "finetune"):
            one, many = (statistics.median(pair[i][stage] for pair in rounds) for i in (0, 1))
            print(f"{stage} {batch:6} {one:18.1f} {many:8.1f} {one / many:6.2f}", flush=True)


if __name__ == "__main__":
    main()
