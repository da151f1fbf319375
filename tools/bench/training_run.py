"""Trains with the aetrain command, and reads what the run folder says."""

import csv
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def train(command: str, folder: Path, keys: Mapping[str, object], threads: int) -> dict[str, Any]:
    """Writes the run to `folder / "run"`, and gives its summary with the median `epoch_seconds`."""
    lines = []
    for section in dict.fromkeys(key.partition(".")[0] for key in keys):
        own = [key for key in keys if key.startswith(f"{section}.")]
        lines += [f"[{section}]", *(f"{key.partition('.')[2]} = {keys[key]}" for key in own)]
    config = folder / "job.ini"
    config.write_text("\n".join(lines) + "\n")
    done = subprocess.run(
        [command, config, "-o", folder / "run", "--json", "--quiet"],
        env={**os.environ, "POCL_MAX_PTHREAD_COUNT": str(threads)},
        stdout=subprocess.PIPE,
    )
    if done.returncode:
        sys.exit(f"{command} failed with the code {done.returncode}.")
    with (folder / "run" / "metrics.csv").open() as metrics:
        epochs = [
            line for line in csv.DictReader(metrics) if line["stage"] == "finetune" and int(line["epoch"])
        ]
    seconds = after_warming_up([float(line["seconds"]) for line in epochs])
    return {**json.loads(done.stdout), "epoch_seconds": seconds}


def after_warming_up(seconds: Sequence[float]) -> float:
    return statistics.median(seconds[1:])


def read_model(folder: Path) -> dict[str, NDArray[np.float32]]:
    """The floating-point tensors of the run that `train` wrote, without the safetensors package."""
    content = (folder / "run" / "model.safetensors").read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    types, data = {"F32": "<f4", "F64": "<f8"}, memoryview(content)[start:]
    return {
        name: np.frombuffer(data[slice(*at["data_offsets"])], types[at["dtype"]])
        .reshape(at["shape"])
        .astype(np.float32)
        for name, at in json.loads(content[8:start]).items()
        if at.get("dtype") in types
    }
