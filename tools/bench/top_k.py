"""Trains a top-k sparse autoencoder with aetrain and with PyTorch, and compares their speed and their fit."""

import argparse
import multiprocessing
import os
import sys
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import top_k_peer
import torch
import training_run
from numpy.typing import NDArray
from top_k_peer import Form, Job

MOST_HELD_OUT = 32_768
TRIAL_STEPS = {"cuda": 50, "cpu": 2}  # by which the fastest form is chosen
SYNTHETIC_BATCHES = {"cuda": 128, "cpu": 4}
SYNTHETIC_WIDTH = 768
ROWS_A_BLOCK = 4096

Model = dict[str, NDArray[np.float32]]
Result = dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the top-k job")
    group.add_argument("--units", type=int, default=16_384)
    group.add_argument("--active", type=int, default=32)
    group.add_argument("--batch", type=int, default=4096)
    group.add_argument("--epochs", type=int, default=4, help="the first is not timed")
    group.add_argument("--learning-rate", type=float, default=0.001)
    group.add_argument(
        "--compile-seconds",
        type=float,
        help="give up the forms that take longer (default: 40 on a GPU, else 600)",
    )


def synthetic_rows(count: int, device: str) -> NDArray[Any]:
    """Each is a positive mix of 24 out of 8,192 directions, of which some are far more common, plus noise."""
    torch.manual_seed(1)
    directions = torch.randn(8192, SYNTHETIC_WIDTH, device=device) / SYNTHETIC_WIDTH**0.5
    chosen = (torch.rand(count, 24, device=device).square() * len(directions)).long()
    strengths = torch.empty(chosen.shape, device=device).exponential_(0.25)
    rows = torch.nn.functional.embedding_bag(chosen, directions, mode="sum", per_sample_weights=strengths)
    rows += 0.2 * torch.randn_like(rows) + torch.randn(SYNTHETIC_WIDTH, device=device)
    halves: NDArray[Any] = rows.half().cpu().numpy()
    return halves


def split_rows(options: argparse.Namespace, device: str) -> tuple[NDArray[Any], NDArray[Any]]:
    """Whole batches to train on, and the file's last rows to hold out."""
    if options.activations:
        rows = np.load(options.activations, mmap_mode="r")
    else:
        trained = SYNTHETIC_BATCHES[device] * options.batch
        rows = synthetic_rows(trained + min(trained // 8, MOST_HELD_OUT), device)
    held_out = min(len(rows) // 10, MOST_HELD_OUT)
    trained = (len(rows) - held_out) // options.batch * options.batch
    if rows.ndim != 2 or not held_out or not trained:
        sys.exit("The activations must be a matrix, with a batch of rows besides the tenth that is held out.")
    return rows[:trained], rows[-held_out:]


def judge(model: Model, held_out: NDArray[Any], job: Job) -> Result:
    """In fp32, and in the rows' own units. A unit is dead if it fires on none of these rows."""
    torch.set_float32_matmul_precision("highest")
    tensors = {name: torch.tensor(array, device=job.device) for name, array in model.items()}
    rows = torch.tensor(held_out, device=job.device).float()
    scale, decoder = tensors.get("input.scale", 1), tensors["layers.1.weight"].T.contiguous()
    fired = torch.zeros(job.units, dtype=torch.bool, device=job.device)
    squares = 0.0
    for block in rows.split(ROWS_A_BLOCK):
        scaled = (block - tensors["input.offset"]) * scale
        values, units = (scaled @ tensors["layers.0.weight"].T + tensors["layers.0.bias"]).topk(job.active)
        outputs = torch.nn.functional.embedding_bag(
            units, decoder, mode="sum", per_sample_weights=values.relu()
        )
        squares += float(((outputs + tensors["layers.1.bias"] - scaled) / scale).square().sum())
        fired[units[values > 0]] = True
    variance = float((rows - rows.mean(0)).square().sum())
    return {"unexplained_variance": squares / variance, "dead_units": int((~fired).sum())}


def serve(job: Job, form: Form, pipe: Connection) -> None:
    """Prepares a form, times some steps when asked, and trains when asked again."""
    trainer = top_k_peer.Trainer(job, form)
    pipe.send(None)
    pipe.recv()
    pipe.send(min(trainer.time_steps(0, TRIAL_STEPS[job.device]) for _ in range(2)))
    pipe.recv()
    seconds = trainer.train()
    pipe.send((seconds, {name: tensor.detach().cpu().numpy() for name, tensor in trainer.tensors().items()}))


class Worker:
    """Each form has a process, so that they compile side by side, and one that fails harms no other."""

    def __init__(self, job: Job, form: Form) -> None:
        context = multiprocessing.get_context("spawn")
        self.form = form
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(job, form, theirs))
        self.process.start()
        theirs.close()

    def is_ready_by(self, deadline: float) -> bool:
        try:
            if self.pipe.poll(max(deadline - time.monotonic(), 0)):
                return self.pipe.recv() is None
            self.give_up("was not ready in time; see --compile-seconds")
        except EOFError:
            self.give_up("failed")
        return False

    def ask(self) -> Any:  # noqa: ANN401
        try:
            self.pipe.send(None)
            return self.pipe.recv()
        except (EOFError, OSError):
            self.give_up("failed")
            return None

    def give_up(self, reason: str) -> None:
        print(f"PyTorch's form '{self.form}' is left out, because it {reason}.", flush=True)
        self.stop()

    def stop(self) -> None:
        self.process.kill()
        self.process.join()


def train_pytorch(job: Job, compile_seconds: float) -> tuple[Result, Model]:
    """The fastest form trains. Nothing is timed until all are ready, and then one runs at a time."""
    deadline = time.monotonic() + compile_seconds
    workers = [Worker(job, form) for form in top_k_peer.forms_for(job)]
    try:
        ready = [worker for worker in workers if worker.is_ready_by(deadline)]
        trials = {worker: seconds for worker in ready if (seconds := worker.ask())}
        steps = min(TRIAL_STEPS[job.device], len(np.load(job.rows, mmap_mode="r")) // job.batch)
        step_seconds = {str(worker.form): seconds / steps for worker, seconds in trials.items()}
        for worker in sorted(trials, key=trials.__getitem__):
            if answer := worker.ask():
                seconds = training_run.after_warming_up(answer[0])
                return {"form": str(worker.form), "seconds": seconds, "step_seconds": step_seconds}, answer[1]
    finally:
        for worker in workers:
            worker.stop()
    sys.exit("None of PyTorch's forms ran.")


def train_aetrain(options: argparse.Namespace, job: Job, folder: Path) -> tuple[Result, Model]:
    keys = {
        "data.train": job.rows,
        "data.scale": "centre",
        "network.layers": job.units,
        "network.code": "topk",
        "network.active": job.active,
        "network.input": "gaussian",
        "pretrain.epochs": 0,
        "finetune.epochs": job.epochs,
        "finetune.batch_size": job.batch,
        "finetune.learning_rate": job.rate,
        "finetune.warmup": top_k_peer.WARM_UP_SHARE,
        "finetune.decay": "linear",
        "finetune.weight_decay": 0,
        "device.select": options.device,
        "device.precision": "fastest",
    }
    summary = training_run.train(options.aetrain, folder, keys, job.threads)
    figures = {
        "engine": summary["engine"],
        "precision": summary["precision"],
        "seconds": summary["epoch_seconds"],
    }
    return figures, training_run.read_model(folder)


def report(ours: Result, theirs: Result) -> None:
    for form, seconds in theirs["step_seconds"].items():
        print(f"- PyTorch, {form}: {1000 * seconds:.3g} ms a step")
    print("\n| trainer | s an epoch | unexplained variance | dead units |\n| --- | --- | --- | --- |")
    names = f"aetrain, {ours['engine']} {ours['precision']}", f"PyTorch, {theirs['form']}"
    for name, its in zip(names, (ours, theirs), strict=True):
        print(f"| {name} | {its['seconds']:.3g} | {its['unexplained_variance']:.4f} | {its['dead_units']} |")
    ratio = ours["unexplained_variance"] / theirs["unexplained_variance"]
    print(f"\naetrain is {ours['speed_up']:.2f} times as fast as PyTorch.")
    print(f"Its unexplained variance is {ratio:.3f} times PyTorch's.")


def compare(options: argparse.Namespace) -> Result:
    """Prints the comparison, and gives its figures in the form of compare.py's jobs."""
    if options.epochs < 2:
        sys.exit("The top-k job needs at least 2 epochs, because the first is not timed.")
    device = "cuda" if options.device == "gpu" else "cpu"
    rows, held_out = split_rows(options, device)
    print(
        f"Top-k: {len(rows)} {'' if options.activations else 'synthetic '}rows of {rows.shape[1]}, and "
        f"{len(held_out)} held out; {options.active} of {options.units} units; PyTorch {torch.__version__}\n",
        flush=True,
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sizes = options.units, options.active, options.batch, options.epochs
        job = Job(folder / "rows.npy", *sizes, options.learning_rate, device, options.threads)
        np.save(job.rows, rows)
        ours, our_model = train_aetrain(options, job, folder)
        theirs, their_model = train_pytorch(job, options.compile_seconds or (40 if device == "cuda" else 600))
    ours.update(judge(our_model, held_out, job), speed_up=theirs["seconds"] / ours["seconds"])
    theirs.update(judge(their_model, held_out, job))
    report(ours, theirs)
    return {"aetrain": [ours], "pytorch": {theirs["form"]: theirs["seconds"]}, "peer": theirs}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("activations", type=Path, nargs="?", help="an NPY file (default: synthetic rows)")
    parser.add_argument("--aetrain", default="build/aetrain", help="the command to time")
    parser.add_argument(
        "--device", choices=["cpu", "gpu"], default="gpu" if torch.cuda.is_available() else "cpu"
    )
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    add_arguments(parser)
    compare(parser.parse_args())


if __name__ == "__main__":
    main()
