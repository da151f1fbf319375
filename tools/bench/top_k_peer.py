"""A top-k sparse autoencoder's trainer in PyTorch, in the fastest forms that we know."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import peers
import torch
from torch import Tensor, nn

WARM_UP_SHARE = 0.05
GROUP = 16  # units, whose bf16 values fill one sector of a GPU's memory
ROWS_A_COPY = 1 << 16


@dataclass(frozen=True)
class Job:
    rows: Path  # an NPY file that holds whole batches
    units: int
    active: int
    batch: int
    epochs: int
    rate: float
    device: str
    threads: int


@dataclass(frozen=True)
class Form:
    decoder: str  # "embedding_bag" or "Triton"
    compiled: bool
    grouped: bool  # selects among the groups of units first
    graph: bool = False

    def __str__(self) -> str:
        words = [
            self.decoder,
            "compiled" if self.compiled else "eager",
            f"{'two-stage' if self.grouped else 'plain'} top-k",
        ]
        return ", ".join([*words, "CUDA graph"] if self.graph else words)


def forms_for(job: Job) -> list[Form]:
    """Each of the compiler, CUDA graphs and Triton's kernels may fail, so some form does without each."""
    grouped = job.units % GROUP == 0 and job.units > GROUP * job.active
    forms = [Form("embedding_bag", compiled, grouped) for compiled in (False, True)]
    if job.device == "cuda":
        forms += [Form("embedding_bag", True, choice, graph=True) for choice in sorted({False, grouped})]
        forms += [Form("Triton", compiled, grouped, graph=True) for compiled in (False, True)]
    return forms


def rate_at(step: int, steps: int, peak: float) -> float:
    """As aetrain's."""
    rising = math.floor(WARM_UP_SHARE * steps)
    return peak * ((step + 1) / rising if step < rising else 1 - (step - rising) / (steps - rising))


def load_rows(path: Path, device: str) -> Tensor:
    stored = np.load(path, mmap_mode="r")
    rows = torch.empty(stored.shape, device=device)
    for first in range(0, len(rows), ROWS_A_COPY):
        rows[first : first + ROWS_A_COPY] = torch.from_numpy(
            np.array(stored[first : first + ROWS_A_COPY])
        ).to(device)
    return rows


def largest(inputs: Tensor, count: int, grouped: bool) -> Tensor:
    """The k largest lie in the k groups with the largest maxima, and torch.topk is slow on long rows."""
    if not grouped:
        return inputs.topk(count, sorted=False).indices
    groups = inputs.unflatten(1, (-1, GROUP))
    best = groups.amax(2).topk(count, sorted=False).indices
    members = groups.gather(1, best[:, :, None].expand(-1, -1, GROUP)).flatten(1)
    places = members.topk(count, sorted=False).indices
    return best.gather(1, places // GROUP) * GROUP + places % GROUP


def renormalise(decoder: Tensor, rounded: Tensor | None) -> None:
    decoder /= decoder.norm(dim=1, keepdim=True)
    if rounded is not None:
        rounded.copy_(decoder)


class Trainer:
    """Its tensors stay where they are, so that a CUDA graph can hold a step."""

    def __init__(self, job: Job, form: Form) -> None:
        torch.set_num_threads(job.threads)
        self.job, self.form = job, form
        self.rows = load_rows(job.rows, job.device)
        self.mean = self.rows.mean(0)
        self.rows -= self.mean
        width = self.rows.shape[1]
        shapes = [(job.units, width), (job.units,), (job.units, width), (width,)]
        self.parameters = [torch.zeros(shape, device=job.device, requires_grad=True) for shape in shapes]
        self.encoder, self.code_bias, self.decoder, self.bias = self.parameters
        self.rounded = self.decoder.detach().bfloat16() if form.decoder == "Triton" else None
        self.numbers = torch.arange(job.batch, device=job.device)
        rate = torch.tensor(job.rate, device=job.device)
        self.optimizer = torch.optim.Adam(self.parameters, rate, fused=True, capturable=job.device == "cuda")
        self.bf16 = "bf16" in peers.precisions(job.device)
        prepare = torch.compile if form.compiled else lambda function: function
        self.code_of, self.loss_of = prepare(self.encode), prepare(self.loss)
        self.renormalise = prepare(renormalise)
        self.reset()
        self.run_step = self.prepare_step()

    def reset(self) -> None:
        torch.manual_seed(1)
        with torch.no_grad():
            renormalise(self.decoder.normal_(), self.rounded)
            self.encoder.copy_(self.decoder)
            states = [tensor for state in self.optimizer.state.values() for tensor in state.values()]
            for tensor in [self.code_bias, self.bias, *states]:
                tensor.zero_()

    def encode(self, batch: Tensor) -> tuple[Tensor, Tensor]:
        with torch.autocast(self.job.device, torch.bfloat16, enabled=self.bf16, cache_enabled=False):
            inputs = nn.functional.linear(batch, self.encoder, self.code_bias)
        units = largest(inputs.detach(), self.job.active, self.form.grouped)
        return units, inputs.gather(1, units).float().relu()

    def loss(self, batch: Tensor) -> Tensor:
        units, values = self.encode(batch)
        outputs = nn.functional.embedding_bag(units, self.decoder, mode="sum", per_sample_weights=values)
        return (outputs + self.bias - batch).square().sum() / len(batch)

    def find_sparse_gradients(self, batch: Tensor) -> None:
        """Unlike autograd, this keeps the encoder's backward pass sparse too."""
        import top_k_triton

        units, values = (part.contiguous() for part in self.code_of(batch))
        delta, at_values = top_k_triton.decode(units, values, self.rounded, self.bias, batch)
        order = units.flatten().int().sort()
        for weights, factors, rows in [(self.encoder, at_values, batch), (self.decoder, values, delta)]:
            weights.grad = torch.zeros_like(weights)
            top_k_triton.add_rows(weights.grad, order, factors, rows)
        self.code_bias.grad = torch.zeros_like(self.code_bias).index_add_(
            0, units.flatten(), at_values.flatten()
        )
        self.bias.grad = delta.sum(0)

    def step(self) -> None:
        self.optimizer.zero_grad()
        batch = self.rows.index_select(0, self.numbers)
        if self.form.decoder == "Triton":
            with torch.no_grad():
                self.find_sparse_gradients(batch)
        else:
            self.loss_of(batch).backward()
        self.optimizer.step()
        self.renormalise(self.decoder.detach(), self.rounded)

    def warm_up(self) -> None:
        for _ in range(peers.WARM_UP_STEPS):
            self.step()

    def prepare_step(self) -> Callable[[], None]:
        if self.form.graph:
            return peers.as_cuda_graph(self.step, self.warm_up)
        self.warm_up()
        return self.step

    def now(self) -> float:
        if self.job.device == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter()

    def time_steps(self, epoch: int, count: int) -> float:
        """Runs the first `count` steps of an epoch."""
        steps = len(self.rows) // self.job.batch
        start = self.now()
        order = torch.randperm(len(self.rows), device=self.job.device)
        for step, numbers in enumerate(order.split(self.job.batch)[:count], start=epoch * steps):
            self.numbers.copy_(numbers)
            self.optimizer.param_groups[0]["lr"].fill_(rate_at(step, steps * self.job.epochs, self.job.rate))
            self.run_step()
        return self.now() - start

    def train(self) -> list[float]:
        """Starts afresh, and gives each epoch's seconds."""
        self.reset()
        return [self.time_steps(epoch, len(self.rows) // self.job.batch) for epoch in range(self.job.epochs)]

    def tensors(self) -> dict[str, Tensor]:
        """As a model of aetrain's has them."""
        return {
            "input.offset": self.mean,
            "layers.0.weight": self.encoder,
            "layers.0.bias": self.code_bias,
            "layers.1.weight": self.decoder.T,
            "layers.1.bias": self.bias,
        }
