"""The benchmark's jobs in PyTorch and scikit-learn, each in the fastest form that we know."""

import gzip
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.autograd.function import FunctionCtx

EPOCH_ROWS = 60_000
COLUMNS = 784
TIMED_PASSES = 5

Step = Callable[[Tensor], None]


@dataclass(frozen=True)
class Job:
    """One width is an RBM under CD-1, and more are an encoder under AdamW."""

    batch: int
    widths: tuple[int, ...]


JOBS = {
    "cd1-100": Job(100, (1000,)),
    "adam-100": Job(100, (1000, 500, 250, 30)),
    "adam-1000": Job(1000, (1000, 500, 250, 30)),
    "adam-large": Job(1000, (4000, 2500, 400, 30)),
}


def load_rows(path: Path, device: str) -> Tensor:
    pixels = torch.frombuffer(bytearray(gzip.decompress(path.read_bytes())), dtype=torch.uint8, offset=16)
    return pixels.reshape(-1, COLUMNS).to(device) / 255


def precisions(device: str) -> list[str]:
    """Those worth timing: without instructions for it, bf16 is emulated and far slower than fp32."""
    if device == "cuda":
        return ["tf32", "bf16"]
    return ["fp32", "bf16"] if torch.ops.mkldnn._is_mkldnn_bf16_supported() else ["fp32"]


def onednn_linear(rows: Tensor, weights: Tensor, bias: Tensor | None = None) -> Tensor:
    """In fp32 PyTorch multiplies with MKL, and on AMD's processors its oneDNN is faster."""
    return torch.ops.mkldnn._linear_pointwise(rows, weights, bias, "none", [], "")


class OnednnProduct(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: FunctionCtx, rows: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(rows, weights)
        return onednn_linear(rows, weights, bias)

    @staticmethod
    def backward(context: FunctionCtx, delta: Tensor) -> tuple[Tensor | None, Tensor, Tensor]:
        rows, weights = context.saved_tensors
        passed_down = onednn_linear(delta, weights.T) if context.needs_input_grad[0] else None
        return passed_down, onednn_linear(delta.T, rows.T), delta.sum(0)


class OnednnLayer(nn.Linear):  # type: ignore[misc]
    def forward(self, rows: Tensor) -> Tensor:
        return OnednnProduct.apply(rows, self.weight, self.bias)


def rbm_step(job: Job, device: str, precision: str, onednn: bool) -> Step:
    weights = 0.1 * torch.randn(COLUMNS, job.widths[0], device=device)
    parameters = [weights, torch.zeros(COLUMNS, device=device), torch.zeros(job.widths[0], device=device)]
    velocities = [torch.zeros_like(parameter) for parameter in parameters]
    kind = torch.bfloat16 if precision == "bf16" else torch.float32
    rate, momentum, cost = 0.1, 0.5, 0.0002
    linear = onednn_linear if onednn else nn.functional.linear

    def step(batch: Tensor) -> None:
        data = batch.to(kind)
        matrix, visible_bias, hidden_bias = (parameter.to(kind) for parameter in parameters)
        hidden = linear(data, matrix.T, hidden_bias).sigmoid_()
        states = (torch.rand_like(hidden, dtype=torch.float32) < hidden).to(kind)
        dream = linear(states, matrix, visible_bias).sigmoid_()
        dream_hidden = linear(dream, matrix.T, hidden_bias).sigmoid_()
        visibles, hiddens = torch.cat([data, dream]).T, torch.cat([hidden, -dream_hidden])
        if precision == "fp32" and not onednn:
            velocities[0].addmm_(visibles, hiddens, beta=momentum, alpha=rate / job.batch)
        else:
            velocities[0].mul_(momentum).add_(linear(visibles, hiddens.T), alpha=rate / job.batch)
        velocities[0].add_(weights, alpha=-rate * cost)
        velocities[1].mul_(momentum).add_((data - dream).sum(0), alpha=rate / job.batch)
        velocities[2].mul_(momentum).add_((hidden - dream_hidden).sum(0), alpha=rate / job.batch)
        for parameter, velocity in zip(parameters, velocities, strict=True):
            parameter.add_(velocity)

    return torch.compile(step) if device == "cuda" else step


def network_step(job: Job, device: str, precision: str, onednn: bool) -> Step:
    widths = [COLUMNS, *job.widths, *job.widths[-2::-1], COLUMNS]
    network = nn.Sequential()
    for index, (inputs, outputs) in enumerate(pairwise(widths), start=1):
        network.append((OnednnLayer if onednn else nn.Linear)(inputs, outputs, device=device))
        if index % len(job.widths):
            network.append(nn.Sigmoid())
    optimizer = torch.optim.AdamW(
        network.parameters(), lr=0.001, weight_decay=0.03, fused=True, capturable=device == "cuda"
    )

    def loss_of(batch: Tensor) -> Tensor:
        with torch.autocast(device, torch.bfloat16, enabled=precision == "bf16", cache_enabled=False):
            logits = network(batch)
        return (
            nn.functional.binary_cross_entropy_with_logits(logits.float(), batch, reduction="sum") / job.batch
        )

    loss = torch.compile(loss_of) if device == "cuda" else loss_of

    def step(batch: Tensor) -> None:
        optimizer.zero_grad()
        loss(batch).backward()
        optimizer.step()

    return step


def as_cuda_graph(work: Callable[[], None]) -> Callable[[], None]:
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        work()
    torch.cuda.current_stream().wait_stream(stream)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    replay: Callable[[], None] = graph.replay
    return replay


def median_epoch_seconds(run_pass: Callable[[], object], rows: int) -> float:
    """As `aetrain bench` does it: the median after one pass for warming up, scaled to an epoch."""
    seconds = []
    for _ in range(1 + TIMED_PASSES):
        start = time.perf_counter()
        run_pass()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:]) * EPOCH_ROWS / rows


def time_pytorch(job: Job, rows: Tensor, precision: str) -> float:
    """The faster library's time, where there are two."""
    choices = [False, True] if precision == "fp32" and torch.backends.mkldnn.is_available() else [False]
    return min(time_form(job, rows, precision, onednn) for onednn in choices)


def time_form(job: Job, rows: Tensor, precision: str, onednn: bool) -> float:
    device = rows.device.type
    torch.manual_seed(1)
    torch.compiler.reset()
    torch.set_flush_denormal(True)
    torch.set_float32_matmul_precision("highest" if precision == "fp32" or device == "cpu" else "high")
    step = (rbm_step if len(job.widths) == 1 else network_step)(job, device, precision, onednn)
    order = torch.arange(len(rows), device=device)

    def all_steps() -> None:
        for numbers in order.split(job.batch):
            step(rows.index_select(0, numbers))

    # One graph holds the whole pass, so the host does nothing between steps.
    run_steps = as_cuda_graph(all_steps) if device == "cuda" else all_steps

    def run_pass() -> None:
        torch.randperm(len(rows), out=order)
        run_steps()
        if device == "cuda":
            torch.cuda.synchronize()

    return median_epoch_seconds(run_pass, len(rows))


def time_scikit_learn(job: Job, rows: Tensor) -> float:
    """BernoulliRBM trains by persistent CD, which costs the same five products a step."""
    from sklearn.neural_network import BernoulliRBM
    from threadpoolctl import threadpool_limits

    rbm = BernoulliRBM(job.widths[0], batch_size=job.batch, n_iter=1, random_state=1)
    with threadpool_limits(torch.get_num_threads()):
        return median_epoch_seconds(lambda: rbm.fit(rows.numpy()), len(rows))
