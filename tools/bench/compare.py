"""Times aetrain and its peers in turn on one device, and prints a Markdown table."""

import argparse
import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

if importlib.util.find_spec("torch") is None:
    sys.exit(
        "The benchmark needs PyTorch: run `pip install torch scikit-learn`, or name another Python in PYTHON."
    )

import peers
import torch

Result = dict[str, Any]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--aetrain", default="build/aetrain", help="the command to time")
    parser.add_argument("--data", type=Path, default=Path("data/mnist/train-images-idx3-ubyte.gz"))
    parser.add_argument(
        "--device", choices=["cpu", "gpu"], default="gpu" if torch.cuda.is_available() else "cpu"
    )
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)), help="on a CPU")
    parser.add_argument(
        "--jobs", nargs="+", choices=[*peers.JOBS, "products"], default=[*peers.JOBS, "products"]
    )
    options = parser.parse_args()
    if not options.data.is_file():
        parser.error(f"there is no file {options.data}; `make data` fetches MNIST")
    return options


def run_aetrain(options: argparse.Namespace, words: list[str], **environment: str) -> Result:
    done = subprocess.run(
        [options.aetrain, *words, "--json", "--quiet"],
        env={**os.environ, "POCL_MAX_PTHREAD_COUNT": str(options.threads), **environment},
        stdout=subprocess.PIPE,
        check=True,
    )
    result: Result = json.loads(done.stdout)
    return result


def bench(options: argparse.Namespace, job: str, engine: str, precision: str, **environment: str) -> Result:
    settings = [f"data.train={options.data}", f"device.engine={engine}", f"device.precision={precision}"]
    words = ["bench", job, "--device", options.index, *(f"--set={setting}" for setting in settings)]
    result = run_aetrain(options, words, **environment)
    return {**result["jobs"][job], "share": result["jobs"][job]["gflops"] / result["ceiling_gflops"]}


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def compare_job(
    options: argparse.Namespace, name: str, forms: list[tuple[str, str]], rows: torch.Tensor
) -> None:
    """On a CPU, fp32 is held against PyTorch's fp32. All else is held against PyTorch's best precision."""
    job = peers.JOBS[name]
    ours = {form: bench(options, name, *form) for form in forms}
    timed = rows[: ours[forms[0]]["timed_rows"]]
    theirs = {kind: peers.time_pytorch(job, timed, kind) for kind in peers.precisions(rows.device.type)}
    for kind, seconds in theirs.items():
        print_row(name, f"PyTorch {kind}", f"{seconds:.3g}", "", "")
    if len(job.widths) == 1 and options.device == "cpu" and importlib.util.find_spec("sklearn"):
        print_row(name, "scikit-learn", f"{peers.time_scikit_learn(job, timed):.3g}", "", "")
    for (engine, precision), result in ours.items():
        rival = "fp32" if precision == "fp32" and "fp32" in theirs else min(theirs, key=theirs.__getitem__)
        ratio = f"{theirs[rival] / result['seconds']:.2f} ({rival})"
        print_row(name, f"{engine} {precision}", f"{result['seconds']:.3g}", ratio, f"{result['share']:.0%}")


def compare_products(options: argparse.Namespace) -> None:
    stock = bench(options, "products", "clblast", "fp32", AETRAIN_CLBLAST_TUNING="off")["gflops"]
    tuned = bench(options, "products", "clblast", "fp32")["gflops"]
    print(
        f"\nCLBlast's products: {tuned:.0f} GFLOP/s tuned, {stock:.0f} stock, a ratio of {tuned / stock:.1f}"
    )


def main() -> None:
    options = parse_arguments()
    torch.set_num_threads(options.threads)
    listed = run_aetrain(options, ["devices"])["devices"]
    devices = [device for device in listed if device["kind"] == options.device]
    if not devices:
        sys.exit(f"OpenCL shows no {options.device}; see `aetrain devices`.")
    options.index = str(listed.index(devices[0]))
    forms = [
        (engine, precision) for engine, offered in devices[0]["engines"].items() for precision in offered
    ]
    rows = peers.load_rows(options.data, "cuda" if options.device == "gpu" else "cpu")
    print(f"{devices[0]['name']}, {devices[0]['compute_units']} compute units; PyTorch {torch.__version__}\n")
    print_row("job", "trainer", "s an epoch", "speed over PyTorch's", "of ceiling")
    print_row(*["---"] * 5)
    for name in options.jobs:
        if name in peers.JOBS:
            compare_job(options, name, forms, rows)
    if "products" in options.jobs:
        compare_products(options)


if __name__ == "__main__":
    main()
