"""Measures an MNIST model at work: refining, imputing, encoding beside PyTorch, searching beside FAISS."""

import argparse
import gzip
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Result = dict[str, Any]
Array: TypeAlias = NDArray[Any]
NEIGHBOURS = 10


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder

    def mnist(self, name: str) -> Array:
        content = gzip.decompress(next(self.options.mnist.glob(f"{name}-*.gz")).read_bytes())
        if "labels" in name:
            return np.frombuffer(content, np.uint8, offset=8)
        return np.frombuffer(content, np.uint8, offset=16).reshape(-1, 28, 28)

    def run(self, command: str, rows: Array, output: str, *flags: str, model: Path | None = None) -> Result:
        np.save(self.folder / "rows.npy", rows)
        words = [
            command,
            model or self.options.model,
            self.folder / "rows.npy",
            "-o",
            self.folder / output,
            *flags,
        ]
        done = subprocess.run(
            [self.options.aetrain, *words, "--device", self.options.device, "--json", "--quiet"],
            stdout=subprocess.PIPE,
            check=True,
        )
        result: Result = json.loads(done.stdout)
        return result

    def search(self, queries: Array, *flags: str) -> tuple[Array, float]:
        self.run("search", queries[:2], "near.csv", *flags, model=self.folder / "index")  # compiles
        result = self.run("search", queries, "near.csv", *flags, model=self.folder / "index")
        rows = np.loadtxt(self.folder / "near.csv", int, delimiter=",", skiprows=1, usecols=2)
        return rows.reshape(-1, NEIGHBOURS), result["search_seconds"]


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def refine(bench: Bench) -> None:
    rows = bench.mnist("t10k-images")[: bench.options.rows]
    bench.run("reconstruct", rows[:2], "out.npy", "--refine")
    plain, refined = (bench.run("reconstruct", rows, "out.npy", *flags) for flags in ([], ["--refine"]))
    print(
        f"refine: {plain['error']:.3f} to {refined['error']:.3f}, {len(rows) / refined['seconds']:.0f} rows/s"
    )


def impute(bench: Bench) -> None:
    rows = bench.mnist("t10k-images")[: bench.options.rows].astype(np.float32)
    mean = bench.mnist("train-images").mean(0)
    for share in (0.5, 0.98):
        removed = np.random.default_rng(1).random(rows.shape) < share
        result = bench.run("impute", np.where(removed, np.nan, rows), "out.npy")
        ours, means = (
            (((filled - rows) / 255) ** 2 * removed).sum() / len(rows)
            for filled in (np.load(bench.folder / "out.npy"), mean)
        )
        rate = len(rows) / result["seconds"]
        print(f"impute {share:.0%}: {ours:.2f} (mean fill {means:.1f}), {rate:.0f} rows/s")


def encode(bench: Bench) -> None:
    """Both sides go from bytes in memory to codes, and take turns."""
    import torch
    from safetensors.torch import load_file

    rows = bench.mnist("train-images")
    tensors = load_file(bench.options.model / "model.safetensors")
    depth = sum(name.endswith(".weight") for name in tensors) // 2
    pixels = torch.from_numpy(rows.copy()).flatten(1)

    def peer(linear: Callable[..., torch.Tensor]) -> None:
        for batch in pixels.split(1024):
            signal = batch / 255
            for i in range(depth):
                signal = linear(signal, tensors[f"layers.{i}.weight"], tensors[f"layers.{i}.bias"])
                signal = signal.sigmoid_() if i + 1 < depth else signal

    from peers import onednn_linear

    rounds = [
        (
            bench.run("encode", rows, "out.npy")["seconds"],
            timed(lambda: peer(torch.nn.functional.linear)),
            timed(lambda: peer(onednn_linear)),
        )
        for _ in range(9)
    ]
    ours, *peers = map(statistics.median, zip(*rounds, strict=True))
    theirs = min(peers)
    print(f"encode: {len(rows) / ours:.0f} rows/s, {theirs / ours:.2f} times PyTorch's")


def labels(bench: Bench) -> None:
    bench.run("index", bench.mnist("train-images"), "index")
    found, _ = bench.search(bench.mnist("t10k-images"))
    share = (bench.mnist("train-labels")[found] == bench.mnist("t10k-labels")[:, None]).mean()
    print(f"labels: {share:.3f} of the neighbours have the query's")


def recall(found: Array, exact: Array) -> float:
    return float((found[:, :, None] == exact[:, None, :]).any(1).mean())


def search(bench: Bench) -> None:
    """On a million images, shifted by up to two pixels."""
    import faiss

    train, queries = bench.mnist("train-images"), bench.mnist("t10k-images")[:1000]
    shifts = sorted(np.ndindex(5, 5), key=lambda shift: abs(shift[0] - 2) + abs(shift[1] - 2))[:17]
    rows = np.concatenate([np.roll(train, (y - 2, x - 2), (1, 2)) for y, x in shifts])[:1_000_000]
    bins = bench.run("index", rows, "index")["bins"]
    exact, exact_seconds = bench.search(queries, "--exact")
    found, seconds = bench.search(queries)
    print(f"search: recall {recall(found, exact):.3f} in {seconds:.3g} s")
    print(f"--exact: {exact_seconds:.3g} s, {exact_seconds / seconds:.1f} times as long")

    from safetensors.numpy import load_file

    bench.run("encode", queries, "out.npy")
    asked, stored = np.load(bench.folder / "out.npy"), load_file(bench.folder / "index")
    codes = stored["index.codes"][np.argsort(stored["index.rows"]), : asked.shape[1]]
    peer = faiss.index_factory(asked.shape[1], f"IVF{bins},Flat")
    peer.train(codes)
    peer.add(codes)
    peer.nprobe = 16
    theirs = min(timed(lambda: peer.search(asked, NEIGHBOURS)) for _ in range(3))
    print(f"FAISS IVF: recall {recall(peer.search(asked, NEIGHBOURS)[1], exact):.3f} in {theirs:.3g} s")


def main() -> None:
    jobs = {job.__name__: job for job in (refine, impute, encode, labels, search)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a run folder")
    parser.add_argument("--aetrain", default="build/aetrain", help="the command to time")
    parser.add_argument("--mnist", type=Path, default=Path("data/mnist"), help="the folder of its files")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--rows", type=int, default=10_000, help="of the test set, to refine and impute")
    parser.add_argument("--jobs", nargs="+", choices=list(jobs), default=list(jobs))
    options = parser.parse_args()
    for name in options.jobs:
        # PyTorch's codes stay in memory, so aetrain's file does too.
        with tempfile.TemporaryDirectory(dir="/dev/shm" if name == "encode" else None) as folder:
            jobs[name](Bench(options, Path(folder)))


if __name__ == "__main__":
    main()
