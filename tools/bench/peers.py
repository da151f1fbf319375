"""The benchmark's jobs in PyTorch and scikit-learn, each in the fastest form that we know."""

import gzip
import math
import os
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
WARM_UP_STEPS = 3  # before a CUDA graph is recorded
HOPELESS = 1.3  # a form is given up if even its best pass takes this many times as long as another form

# Forms are compiled side by side, each on one thread. Their kernels are tuned afresh by the process that
# times them, when it has the GPU to itself.
os.environ.update(TORCHINDUCTOR_COMPILE_THREADS="1", TORCHINDUCTOR_AUTOTUNE_LOCAL_CACHE="0")
os.environ["THP_MEM_ALLOC_ENABLE"] = "1"  # huge pages for large tensors, which aetrain has too

Step = Callable[[Tensor], None]


@dataclass(frozen=True)
class Job:
    """One width is an RBM under CD-1, and more are an encoder under AdamW."""

    batch: int
    widths: tuple[int, ...]
    columns: int = COLUMNS  # any other number means dense random rows in place of MNIST's


JOBS = {
    "cd1-100": Job(100, (1000,)),
    "adam-100": Job(100, (1000, 500, 250, 30)),
    "adam-1000": Job(1000, (1000, 500, 250, 30)),
    "adam-large": Job(1000, (4000, 2500, 400, 30)),
    "dense-100": Job(100, (256, 128, 16), columns=100),
}


def load_rows(path: Path, device: str) -> Tensor:
    pixels = torch.frombuffer(bytearray(gzip.decompress(path.read_bytes())), dtype=torch.uint8, offset=16)
    return pixels.reshape(-1, COLUMNS).to(device) / 255


def rows_for(job: Job, mnist: Tensor) -> Tensor:
    """Dense rows are random bytes from 1 to 255, as in `aetrain bench`."""
    if job.columns == COLUMNS:
        return mnist
    generator = torch.Generator().manual_seed(1)
    return torch.randint(1, 256, (EPOCH_ROWS, job.columns), generator=generator).to(mnist.device) / 255


def cpu_multiplies_bf16() -> bool:
    """oneDNN claims bf16 for any processor with AVX-512, so the instructions are asked for too."""
    flags = set(Path("/proc/cpuinfo").read_text().split())
    return bool(flags & {"avx512_bf16", "amx_bf16", "bf16"} and torch.ops.mkldnn._is_mkldnn_bf16_supported())


def precisions(device: str) -> list[str]:
    """Those worth timing: without instructions for it, bf16 is emulated and far slower than fp32."""
    if device == "cuda":
        return ["bf16", "tf32"]
    return ["bf16", "fp32"] if cpu_multiplies_bf16() else ["fp32"]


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
    weights = 0.1 * torch.randn(job.columns, job.widths[0], device=device)
    parameters = [weights, torch.zeros(job.columns, device=device), torch.zeros(job.widths[0], device=device)]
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
    widths = [job.columns, *job.widths, *job.widths[-2::-1], job.columns]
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


def as_cuda_graph(work: Callable[[], None], warm_up: Callable[[], None]) -> Callable[[], None]:
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        warm_up()
    torch.cuda.current_stream().wait_stream(stream)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    replay: Callable[[], None] = graph.replay
    return replay


def median_epoch_seconds(run_pass: Callable[[], object], rows: int, to_beat: float = math.inf) -> float:
    """As `aetrain bench` does it: the median after one pass for warming up, scaled to an epoch.

    It stops once the median cannot be below `to_beat`. A form that is far from that is given up even sooner,
    and gets the time of its best pass.
    """
    seconds = []
    for _ in range(1 + TIMED_PASSES):
        start = time.perf_counter()
        run_pass()
        seconds.append((time.perf_counter() - start) * EPOCH_ROWS / rows)
        if len(seconds) > 1 and min(seconds) > HOPELESS * to_beat:
            return min(seconds)
        if sum(timed > to_beat for timed in seconds[1:]) > TIMED_PASSES // 2:
            break
    return statistics.median(seconds[1:])


def time_pytorch(job: Job, rows: Tensor, only_best: bool) -> dict[str, float]:
    """The time in each precision, with the faster library where there are two.

    With `only_best`, a precision that is far slower than another is not timed in full.
    """
    times: dict[str, float] = {}
    for precision in precisions(rows.device.type):
        has_onednn = precision == "fp32" and torch.backends.mkldnn.is_available()
        times[precision] = math.inf
        for onednn in [False, True] if has_onednn else [False]:
            to_beat = min(times.values()) if only_best else times[precision]
            times[precision] = min(times[precision], time_form(job, rows, precision, onednn, to_beat))
    return times


def make_step(job: Job, device: str, precision: str, onednn: bool) -> Step:
    torch.manual_seed(1)
    torch.compiler.reset()
    torch.set_flush_denormal(True)
    torch.set_float32_matmul_precision("highest" if precision == "fp32" or device == "cpu" else "high")
    return (rbm_step if len(job.widths) == 1 else network_step)(job, device, precision, onednn)


def compile_for_gpu(job: Job, precision: str) -> None:
    """Leaves a form's kernels in torch.compile's cache on disk."""
    make_step(job, "cuda", precision, onednn=False)(torch.rand(job.batch, job.columns, device="cuda"))


def time_form(job: Job, rows: Tensor, precision: str, onednn: bool, to_beat: float) -> float:
    device = rows.device.type
    step = make_step(job, device, precision, onednn)
    order = torch.arange(len(rows), device=device)

    def steps(count: int | None = None) -> None:
        for numbers in order.split(job.batch)[:count]:
            step(rows.index_select(0, numbers))

    # One graph holds the whole pass, so the host does nothing between steps.
    run_steps = as_cuda_graph(steps, lambda: steps(WARM_UP_STEPS)) if device == "cuda" else steps

    def run_pass() -> None:
        torch.randperm(len(rows), out=order)
        run_steps()
        if device == "cuda":
            torch.cuda.synchronize()

    return median_epoch_seconds(run_pass, len(rows), to_beat)


def time_scikit_learn(job: Job, rows: Tensor) -> float:
    """BernoulliRBM trains by persistent CD, which costs the same five products a step."""
    from sklearn.neural_network import BernoulliRBM
    from threadpoolctl import threadpool_limits

    rbm = BernoulliRBM(job.widths[0], batch_size=job.batch, n_iter=1, random_state=1)
    with threadpool_limits(torch.get_num_threads()):
        return median_epoch_seconds(lambda: rbm.fit(rows.numpy()), len(rows))
