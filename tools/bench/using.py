"""Measures an MNIST model at work: refining, imputing, encoding and searching, beside some peers.

The jobs `encode` and `latency` need the packages aetrain, onnx and onnxruntime, and `encode` needs torch.
`search` needs faiss. All three need safetensors.
"""

import argparse
import gzip
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from ctypes import byref
from functools import partial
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

    def run(
        self, command: str, rows: Array | None, output: str, *flags: str, model: Path | None = None
    ) -> Result:
        """Without rows, it takes the last ones again."""
        if rows is not None:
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


def settle() -> None:
    """Waits up to a second for the last work's threads, which may spin long after it, to fall asleep."""
    for _ in range(20):
        before = time.process_time()
        time.sleep(0.05)
        if time.process_time() - before < 0.005:
            return


def take_turns(works: Sequence[Callable[[], object]], rounds: int, calls: int = 1) -> list[float]:
    """The median seconds of a call to each."""
    seconds: list[list[float]] = [[] for _ in works]
    for _ in range(rounds):
        for work, own in zip(works, seconds, strict=True):
            settle()
            own += [timed(work) for _ in range(calls)]
    return [statistics.median(own) for own in seconds]


def encode(bench: Bench) -> None:
    """Each side has the model loaded, and goes from a file of bytes to a file of codes."""
    import encoders
    from aetrain._library import call, config, handle
    from aetrain._model import Model

    rows = bench.mnist("train-images")
    source, target = bench.folder / "rows.npy", bench.folder / "out.npy"
    bench.run("encode", rows, target.name)
    expected, model = np.load(target), Model.load(bench.options.model)

    def library() -> None:
        with (
            config({"device.select": bench.options.device}) as keys,
            handle("data") as data,
            handle("result") as result,
        ):
            call("ae_data_open", keys, bytes(source), byref(data))
            call("ae_encode", keys, model.pointer, data, bytes(target), None, byref(result))

    def peer(form: Callable[[Array], Array]) -> None:
        np.save(target, form(np.load(source, mmap_mode="c").reshape(len(rows), -1)))

    def fastest(forms: Iterable[Callable[[Array], Array]]) -> Callable[[], None]:
        sample = rows[:8192].reshape(8192, -1).copy()
        best = min(forms, key=lambda form: min(timed(partial(form, sample)) for _ in range(3)))
        peer(best)
        np.testing.assert_allclose(np.load(target), expected, atol=1e-3)
        return partial(peer, best)

    layers = encoders.read_encoder(bench.options.model)
    peers = fastest(encoders.torch_on_bytes(layers)), fastest(encoders.onnx_on_bytes(layers))
    command = partial(bench.run, "encode", None, target.name)
    ours, whole, torch, onnx = take_turns([library, command, *peers], 5)
    for name, seconds in ("ae_data_open and ae_encode", ours), ("the whole command", whole):
        print(
            f"encode, {name}: {len(rows) / seconds:.0f} rows/s, {torch / seconds:.2f} times PyTorch's "
            f"and {onnx / seconds:.2f} times onnxruntime's"
        )


def time_one_row(name: str, run: Path, row: Array, device: str) -> None:
    """Both sides are called from Python, and ae_predict's time includes that of ctypes."""
    import encoders
    from aetrain import Autoencoder
    from aetrain._library import library
    from aetrain._predictor import Prediction, Predictor
    from aetrain._rows import Rows

    estimator = Autoencoder.load(run).set_params(device=device)
    predictor = Predictor(estimator.model_.pointer, {"device.select": device})
    codes, _ = predictor.predict(Prediction.CODES, Rows(row), row.dtype)
    predict = partial(library.ae_predict, predictor.pointer, Prediction.CODES, *predictor.references)
    peer_codes = np.zeros_like(codes)
    peers = list(encoders.onnx_on_one_row(encoders.read_encoder(run), row, peer_codes))
    ours, python, *theirs = take_turns([predict, partial(estimator.transform, row), *peers], 9, 300)
    np.testing.assert_allclose(peer_codes, codes, atol=1e-3)
    for way, seconds in ("ae_predict", ours), ("transform", python):
        print(
            f"one row of {name}, {way}: {seconds * 1e6:.1f} us, "
            f"{seconds / min(theirs):.2f} times as long as onnxruntime's {min(theirs) * 1e6:.1f} us"
        )


def latency(bench: Bench) -> None:
    """aetrain skips zeros, so the image has the median number of them. The table's model has the layers
    that `init` proposes for 30 columns."""
    from aetrain import Autoencoder

    device, random = bench.options.device, np.random.default_rng(1)
    images = bench.mnist("t10k-images").reshape(-1, 1, 784)
    typical = images[np.count_nonzero(images, axis=(1, 2)).argsort(kind="stable")[len(images) // 2]]
    time_one_row("MNIST", bench.options.model, typical.astype(np.float32), device)
    table = (random.normal(size=(5000, 5)) @ random.normal(size=(5, 30))).astype(np.float32)
    Autoencoder(pretrain_epochs=1, epochs=1, device=device).fit(table).save(
        bench.folder / "model.safetensors"
    )
    time_one_row("a table", bench.folder, table[:1], device)


def many(bench: Bench) -> None:
    """Finds many neighbours for each of 100 queries."""
    bench.run("index", bench.mnist("train-images"), "index")
    queries = bench.mnist("t10k-images")[:100]
    bench.search(queries[:2])
    for wanted in "1000", "10000":
        result = bench.run("search", queries, "near.csv", "-k", wanted, model=bench.folder / "index")
        print(f"search -k {wanted}: {result['search_seconds']:.3g} s")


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
    jobs = {job.__name__: job for job in (refine, impute, encode, latency, labels, search, many)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a run folder")
    parser.add_argument("--aetrain", default="build/aetrain", help="the command to time")
    parser.add_argument("--mnist", type=Path, default=Path("data/mnist"), help="the folder of its files")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--rows", type=int, default=10_000, help="of the test set, to refine and impute")
    parser.add_argument("--jobs", nargs="+", choices=list(jobs), default=list(jobs))
    options = parser.parse_args()
    for name in options.jobs:
        # A disk would add only noise to the times of all sides.
        with tempfile.TemporaryDirectory(dir="/dev/shm" if name == "encode" else None) as folder:
            jobs[name](Bench(options, Path(folder)))


if __name__ == "__main__":
    main()
