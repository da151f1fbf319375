"""Triton kernels for the sparse products of a top-k autoencoder. All tensors must be contiguous."""

# Triton reads annotations as its own types, so the kernels have only those that it needs.
# mypy: ignore-errors
# ruff: noqa: ANN001

import torch
import triton
import triton.language as tl
from torch import Tensor

RUN = 32  # the sorted terms that one program adds up


@triton.jit
def decode_row(
    units, values, decoder, bias, batch, delta, at_values, factor,
    ACTIVE: tl.constexpr, WIDTH: tl.constexpr, BLOCK: tl.constexpr,
) -> None:  # fmt: skip
    row = tl.program_id(0)
    columns = tl.arange(0, BLOCK)
    inside = columns < WIDTH
    miss = tl.load(bias + columns, inside, 0.0) - tl.load(batch + row * WIDTH + columns, inside, 0.0)
    for term in tl.range(row * ACTIVE, (row + 1) * ACTIVE, loop_unroll_factor=4):
        weights = tl.load(decoder + tl.load(units + term) * WIDTH + columns, inside, 0.0)
        miss += tl.load(values + term) * weights.to(tl.float32)
    miss *= factor
    tl.store(delta + row * WIDTH + columns, miss, inside)
    for term in tl.range(row * ACTIVE, (row + 1) * ACTIVE, loop_unroll_factor=4):
        weights = tl.load(decoder + tl.load(units + term) * WIDTH + columns, inside, 0.0)
        slope = tl.sum(miss * weights.to(tl.float32))
        tl.store(at_values + term, tl.where(tl.load(values + term) > 0, slope, 0.0))


@triton.jit
def add_run(
    units, terms, factors, rows, sums, count,
    ACTIVE: tl.constexpr, WIDTH: tl.constexpr, BLOCK: tl.constexpr, RUN: tl.constexpr,
) -> None:  # fmt: skip
    first = tl.program_id(0) * RUN
    columns = tl.arange(0, BLOCK)
    inside = columns < WIDTH
    unit = tl.load(units + first)
    total = tl.zeros([BLOCK], tl.float32)
    for place in range(first, tl.minimum(first + RUN, count)):
        term, coming = tl.load(terms + place), tl.load(units + place)
        row = tl.load(rows + term // ACTIVE * WIDTH + columns, inside, 0.0)
        if coming != unit:
            tl.atomic_add(sums + unit * WIDTH + columns, total, inside, sem="relaxed")
            total = tl.zeros([BLOCK], tl.float32)
        unit = coming
        total += tl.load(factors + term) * row.to(tl.float32)
    tl.atomic_add(sums + unit * WIDTH + columns, total, inside, sem="relaxed")


def decode(
    units: Tensor, values: Tensor, decoder: Tensor, bias: Tensor, batch: Tensor
) -> tuple[Tensor, Tensor]:
    """The mean squared error's gradient at the outputs, and at the active units' net inputs."""
    (count, width), active = batch.shape, units.shape[1]
    delta, at_values = torch.empty_like(batch), torch.empty_like(values)
    sizes = active, width, triton.next_power_of_2(width)
    decode_row[(count,)](units, values, decoder, bias, batch, delta, at_values, 2 / count, *sizes)
    return delta, at_values


def add_rows(sums: Tensor, order: tuple[Tensor, Tensor], factors: Tensor, rows: Tensor) -> None:
    """Adds factors[i, j] times rows[i] to the row units[i, j] of `sums`. `order` is the units' flat sort."""
    count, width = factors.numel(), rows.shape[1]
    sizes = factors.shape[1], width, triton.next_power_of_2(width), RUN
    add_run[(triton.cdiv(count, RUN),)](*order, factors, rows, sums, count, *sizes)
