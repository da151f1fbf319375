"""Times aetrain and its peers in turn on one device, and prints a Markdown table."""

import argparse
import importlib.util
import json
import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

if importlib.util.find_spec("torch") is None:
    sys.exit(
        "The benchmark needs PyTorch: run `pip install torch scikit-learn`, or name another Python in PYTHON."
    )

import peers
import top_k
import torch

Result = dict[str, Any]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--aetrain", default="build/aetrain", help="the command to time")
    parser.add_argument("--data", type=Path, default=Path("data/mnist/train-images-idx3-ubyte.gz"))
    parser.add_argument(
        "--device", choices=["cpu", "gpu"], default="gpu" if torch.cuda.is_available() else "cpu"
    )
    parser.add_argument(
        "--threads",
        type=int,
        nargs="+",
        dest="thread_counts",
        metavar="COUNT",
        default=[len(os.sched_getaffinity(0))],
        help="on a CPU; each count gets a table",
    )
    parser.add_argument(
        "--fastest",
        action="store_true",
        help="time only what device.precision = fastest chooses, against PyTorch's best precision",
    )
    parser.add_argument("--json", type=Path, help="a file to save the figures in, for chart.py")
    parser.add_argument(
        "--jobs",
        nargs="+",
        choices=[*peers.JOBS, "products", "top-k"],
        help="on a CPU, top-k runs only if named",
    )
    parser.add_argument("--activations", type=Path, help="an NPY file for top-k (default: synthetic rows)")
    top_k.add_arguments(parser)
    options = parser.parse_args()
    options.jobs = options.jobs or [
        *peers.JOBS,
        *([] if options.fastest else ["products"]),
        *(["top-k"] if options.device == "gpu" else []),
    ]
    if options.jobs != ["top-k"] and not options.data.is_file():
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
    figures = result["jobs"][job]
    return {
        **{key: result[key] for key in ("engine", "precision", "compute_units", "ceiling_gflops")},
        **figures,
        "share": figures["gflops"] / result["ceiling_gflops"],
        "nonzero_share": figures["nonzero_gflops"] / result["ceiling_gflops"],
    }


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def compare_job(
    options: argparse.Namespace, name: str, forms: list[tuple[str, str]], mnist: torch.Tensor
) -> Result:
    """Each form is held against PyTorch's best precision. Among several, a CPU's fp32 meets PyTorch's."""
    job = peers.JOBS[name]
    ours = [bench(options, name, *form) for form in forms]
    timed = peers.rows_for(job, mnist)[: ours[0]["timed_rows"]]
    theirs = peers.time_pytorch(job, timed, only_best=options.fastest)
    figures: Result = {"aetrain": ours, "pytorch": theirs}
    for kind, seconds in theirs.items():
        print_row(name, f"PyTorch {kind}", f"{seconds:.3g}", "", "", "")
    has_scikit_learn = options.device == "cpu" and importlib.util.find_spec("sklearn")
    if len(job.widths) == 1 and has_scikit_learn and not options.fastest:
        figures["scikit_learn"] = peers.time_scikit_learn(job, timed)
        print_row(name, "scikit-learn", f"{figures['scikit_learn']:.3g}", "", "", "")
    for result in ours:
        alike = result["precision"] == "fp32" and "fp32" in theirs and not options.fastest
        rival = "fp32" if alike else min(theirs, key=theirs.__getitem__)
        result.update(rival=rival, speed_up=theirs[rival] / result["seconds"])
        print_row(
            name,
            f"{result['engine']} {result['precision']}",
            f"{result['seconds']:.3g}",
            f"{result['speed_up']:.2f} ({rival})",
            f"{result['share']:.0%}",
            f"{result['nonzero_share']:.0%}",
        )
    return figures


def compare_products(options: argparse.Namespace) -> Result:
    stock = bench(options, "products", "clblast", "fp32", AETRAIN_CLBLAST_TUNING="off")["gflops"]
    tuned = bench(options, "products", "clblast", "fp32")["gflops"]
    print(
        f"\nCLBlast's products: {tuned:.0f} GFLOP/s tuned, {stock:.0f} stock, a ratio of {tuned / stock:.1f}"
    )
    return {"tuned_gflops": tuned, "stock_gflops": stock}


def compile_for_gpu(options: argparse.Namespace, forms: list[tuple[str, str]]) -> None:
    """Fills both sides' caches side by side, since compiling takes far longer than the timing does.

    Nothing is timed meanwhile. A form that fails here is compiled again later, and reports that.
    """
    jobs = [peers.JOBS[name] for name in options.jobs if name in peers.JOBS]
    with ProcessPoolExecutor(options.threads, multiprocessing.get_context("spawn")) as pool:
        for job in jobs:
            for precision in peers.precisions("cuda"):
                pool.submit(peers.compile_for_gpu, job, precision)
        for name in options.jobs:
            for form in [] if name == "top-k" else forms:
                bench(options, name, *form)


def compare_on_mnist(options: argparse.Namespace, forms: list[tuple[str, str]]) -> Result:
    mnist = peers.load_rows(options.data, "cuda" if options.device == "gpu" else "cpu")
    if options.device == "gpu":
        compile_for_gpu(options, forms)
    print_row("job", "trainer", "s an epoch", "speed over PyTorch's", "of ceiling", "without zeros")
    print_row(*["---"] * 6)
    jobs = {name: compare_job(options, name, forms, mnist) for name in options.jobs if name in peers.JOBS}
    if "products" in options.jobs:
        jobs["products"] = compare_products(options)
    print()
    return jobs


def compare_device(options: argparse.Namespace) -> Result:
    """Prints the tables for `options.threads`."""
    torch.set_num_threads(options.threads)
    listed = run_aetrain(options, ["devices"])["devices"]
    device = next((device for device in listed if device["kind"] == options.device), None)
    if not device:
        sys.exit(f"OpenCL shows no {options.device}; see `aetrain devices`.")
    options.index = str(listed.index(device))
    offered = [(engine, kind) for engine, kinds in device["engines"].items() for kind in kinds]
    forms = [("auto", "fastest")] if options.fastest else offered
    print(f"{device['name']}, {device['compute_units']} compute units; PyTorch {torch.__version__}\n")
    jobs = {} if options.jobs == ["top-k"] else compare_on_mnist(options, forms)
    if "top-k" in options.jobs:
        jobs["top-k"] = top_k.compare(options)
        print()
    return {"device": device["name"], "kind": options.device, "threads": options.threads, "jobs": jobs}


def main() -> None:
    options = parse_arguments()
    tables = []
    for threads in options.thread_counts:
        options.threads = threads
        tables.append(compare_device(options))
        if options.json:
            options.json.write_text(json.dumps({"pytorch": torch.__version__, "tables": tables}, indent=2))


if __name__ == "__main__":
    main()
