"""Times an autoencoder of counts with a negative binomial output, in aetrain and in PyTorch, on a CPU."""

import argparse
import itertools
import os
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import peers
import torch
import training_run
from scipy import sparse  # type: ignore[import-untyped]
from torch import Tensor, nn
from torch.autograd.function import FunctionCtx

HIDDEN, CODE, BATCH = 128, 10, 100


@dataclass(frozen=True)
class Form:
    first_layer: str  # "sparse" or "dense"
    compiled: bool
    products: str  # "bf16", "fp32" or "fp32 by oneDNN"

    def __str__(self) -> str:
        return f"{self.first_layer} input, {'compiled' if self.compiled else 'eager'}, {self.products}"


def all_forms() -> list[Form]:
    """The likeliest to win come first, so that the others can be given up early."""
    products = peers.precisions("cpu") + (["fp32 by oneDNN"] if torch.backends.mkldnn.is_available() else [])
    choices = itertools.product([True, False], ["sparse", "dense"], products)
    return [Form(first_layer, compiled, kind) for compiled, first_layer, kind in choices]


class Cells:
    """All that does not change between epochs is prepared once, and is not timed."""

    def __init__(self, path: Path) -> None:
        counts = sparse.csr_array(sparse.load_npz(path), dtype=np.float32)
        totals = counts.sum(1)
        self.inputs = counts.copy()
        factors = np.median(totals) / np.maximum(totals, 1)
        self.inputs.data = np.log1p(counts.data * np.repeat(factors, np.diff(counts.indptr))).astype(
            np.float32
        )
        self.repeated = counts * (counts > 1)
        self.totals = torch.from_numpy(totals)
        self.counts = torch.from_numpy(
            counts.astype(np.int16 if counts.max() < 2**15 else np.int32).toarray()
        )


def sparse_product(rows: sparse.sparray, weights: Tensor) -> Tensor:
    """CSR rows, or the transpose of CSC ones, times the weights. This is faster than torch.sparse.mm."""
    columns, starts, values = (torch.from_numpy(part) for part in (rows.indices, rows.indptr, rows.data))
    return nn.functional.embedding_bag(
        columns, weights, starts, mode="sum", per_sample_weights=values, include_last_offset=True
    )


class SparseProduct(torch.autograd.Function):  # type: ignore[misc]
    """embedding_bag's own backward pass sorts the columns, which takes longer than SciPy's transposing."""

    @staticmethod
    def forward(context: FunctionCtx, rows: sparse.csr_array, weights: Tensor) -> Tensor:
        context.rows = rows
        return sparse_product(rows, weights.detach())

    @staticmethod
    def backward(context: FunctionCtx, delta: Tensor) -> tuple[None, Tensor]:
        return None, sparse_product(context.rows.tocsc(), delta.contiguous())


class SparseLayer(nn.Module):  # type: ignore[misc]
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(inputs, outputs) / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, rows: sparse.csr_array) -> Tensor:
        return SparseProduct.apply(rows, self.weight) + self.bias


def loss_gradients(
    logits: Tensor, all_counts: Tensor, numbers: Tensor, totals: Tensor, dispersions: Tensor
) -> tuple[Tensor, Tensor]:
    """The mean loss's gradient at the logits and the log dispersions, as if no count were above 1.

    Written out, it takes one exponential and one logarithm for each cell, which is fewer than autograd's.
    """
    counts = all_counts[numbers]
    shares = logits.softmax(1, dtype=torch.float32)
    means = shares * totals[:, None]
    failures = dispersions / (means + dispersions)
    at_log_means = means.sub_(counts).mul_(failures)
    at_log_dispersions = (
        failures.log_().mul_(-dispersions).sub_(at_log_means).sub_(counts.clamp(max=1)).mean(0)
    )
    at_logits = at_log_means.sub_(shares.mul_(at_log_means.sum(1, keepdim=True))).div_(len(logits))
    return at_logits.to(logits.dtype), at_log_dispersions


def add_gamma_terms(gradient: Tensor, repeated: sparse.csr_array, dispersions: Tensor) -> None:
    """Only counts above 1 need the gamma function, and training needs only its logarithm's derivative."""
    columns, counts = torch.from_numpy(repeated.indices), torch.from_numpy(repeated.data)
    rises = (dispersions.index_select(0, columns) + counts).digamma_()
    rises -= (dispersions + 1).digamma_().index_select(0, columns)
    sums = torch.bincount(columns, rises, minlength=len(dispersions))
    gradient.addcmul_(sums, dispersions, value=-1 / repeated.shape[0])


def make_epoch(cells: Cells, form: Form) -> Callable[[], None]:
    torch.manual_seed(1)
    torch.compiler.reset()
    rows, columns = cells.counts.shape
    bf16, is_sparse = form.products == "bf16", form.first_layer == "sparse"
    wide = peers.OnednnLayer if "oneDNN" in form.products else nn.Linear
    network = nn.Sequential(
        *((SparseLayer if is_sparse else wide)(columns, HIDDEN), nn.Tanh(), nn.Linear(HIDDEN, CODE)),
        *(nn.Linear(CODE, HIDDEN), nn.Tanh(), wide(HIDDEN, columns)),
    )
    log_dispersions = torch.zeros(columns)
    optimizer = torch.optim.AdamW(
        [*network.parameters(), log_dispersions], lr=0.001, weight_decay=0.03, fused=True
    )
    # The products gain nothing from compiling, and outside it they may be oneDNN's.
    gradients = torch.compile(loss_gradients, dynamic=False) if form.compiled else loss_gradients
    dense = (
        None
        if is_sparse
        else torch.from_numpy(cells.inputs.toarray()).to(torch.bfloat16 if bf16 else torch.float32)
    )

    def step(numbers: Tensor) -> None:
        optimizer.zero_grad()
        batch = cells.inputs[numbers.numpy()] if dense is None else dense.index_select(0, numbers)
        with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
            logits = network(batch)
        dispersions = log_dispersions.exp()
        delta, log_dispersions.grad = gradients(
            logits.detach(), cells.counts, numbers, cells.totals[numbers], dispersions
        )
        add_gamma_terms(log_dispersions.grad, cells.repeated[numbers.numpy()], dispersions)
        logits.backward(delta)
        optimizer.step()

    def epoch() -> None:
        for numbers in torch.randperm(rows).split(BATCH):
            step(numbers)

    return epoch


def time_epochs(epoch: Callable[[], None], count: int, to_beat: float) -> float:
    """A form that is far from `to_beat` after two timed epochs gets the time of its best one."""
    seconds = []
    for _ in range(1 + count):
        start = time.perf_counter()
        epoch()
        seconds.append(time.perf_counter() - start)
        if len(seconds) > 2 and min(seconds) > peers.HOPELESS * to_beat:
            return min(seconds)
    return training_run.after_warming_up(seconds)


def time_aetrain(options: argparse.Namespace) -> tuple[str, float]:
    keys = {
        "data.train": options.counts.resolve(),
        "data.scale": "totals",
        "network.layers": f"{HIDDEN}, {CODE}",
        "network.hidden": "tanh",
        "network.input": "negative_binomial",
        "pretrain.epochs": 0,
        "finetune.epochs": 1 + options.epochs,
        "finetune.batch_size": BATCH,
        "device.select": "cpu",
        "device.precision": "fastest",
    }
    with tempfile.TemporaryDirectory() as folder:
        summary = training_run.train(options.aetrain, Path(folder), keys, options.threads)
    return f"{summary['engine']} {summary['precision']}", summary["epoch_seconds"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", type=Path, help="a SciPy NPZ file, with a row for each cell")
    parser.add_argument("--aetrain", default="build/aetrain", help="the command to time")
    parser.add_argument(
        "--epochs", type=int, default=peers.TIMED_PASSES, help="how many are timed, after one more"
    )
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    if options.epochs < 1:
        parser.error("--epochs must be at least 1")
    return options


def main() -> None:
    options = parse_arguments()
    torch.set_num_threads(options.threads)
    torch.set_flush_denormal(True)
    name, ours = time_aetrain(options)
    cells = Cells(options.counts)
    rows, columns = cells.counts.shape
    print(f"{rows} rows of {columns} counts, {options.threads} threads; PyTorch {torch.__version__}\n")
    print(f"| trainer | s an epoch |\n| --- | --- |\n| aetrain, {name} | {ours:.3g} |", flush=True)
    theirs: dict[Form, float] = {}
    for form in all_forms():
        theirs[form] = time_epochs(
            make_epoch(cells, form), options.epochs, min(theirs.values(), default=np.inf)
        )
        print(f"| PyTorch, {form} | {theirs[form]:.3g} |", flush=True)
    best = min(theirs, key=theirs.__getitem__)
    print(f"\naetrain is {theirs[best] / ours:.2f} times as fast as PyTorch's best form ({best}).")


if __name__ == "__main__":
    main()
