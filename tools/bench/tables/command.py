"""Runs aetrain as a user would: `init`, and then its config unedited."""

import json
import re
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


@dataclass
class Bench:
    aetrain: str
    data: Path
    folder: Path  # for files that can be thrown away
    seeds: range
    with_peers: bool

    def run(self, *words: object) -> dict[str, Any]:
        command = [self.aetrain, *map(str, words), "--json", "--quiet"]
        return dict(json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout))

    def train(self, rows: Path, seed: int, *settings: str) -> Path:
        """Returns the run folder. The settings are given to `init`."""
        config, run = self.folder / "my.ini", self.folder / "run"
        self.run(
            "init", rows, "-o", config, "--force", *(f"--set={s}" for s in (f"run.seed={seed}", *settings))
        )
        self.run(config, "-o", run, "--force")
        return run

    def compile_kernels(self) -> None:
        """So that no timed run has to."""
        random, path = np.random.default_rng(0), self.folder / "rows.csv"
        numbers = pd.DataFrame(random.normal(size=(300, 6))).add_prefix("v")
        mixed = numbers.assign(colour=random.choice(["red", "green", "blue"], 300))
        for table in numbers, mixed.mask(random.random(mixed.shape) < 0.1):
            table.to_csv(path, index=False)
            run = self.train(path, 1)
            for command in "score", "impute":
                self.run(command, run, path, "-o", self.folder / "output.csv")

    def peak_memory(self, *words: object) -> float:
        """Runs a command, and gives the most megabytes that it held, without the page cache."""
        most = 0
        with subprocess.Popen(
            [self.aetrain, *map(str, words), "--quiet"], stdout=subprocess.DEVNULL
        ) as process:
            while process.poll() is None:
                held = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
                most = max(most, int(held[1]) if held else 0)
                time.sleep(0.02)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        return most / 1000


@contextmanager
def timed(figures: dict[str, float], name: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    figures[name] = figures.get(name, 0) + time.perf_counter() - start


def print_table(title: str, runs: Mapping[str, Sequence[Mapping[str, float]]]) -> None:
    """A line has one data set's means. The last has their mean, or for seconds their sum."""
    names = list(dict.fromkeys(name for own in runs.values() for name in own[0]))
    means = {
        key: [np.mean([run.get(name, np.nan) for run in own]) for name in names] for key, own in runs.items()
    }
    columns = np.array(list(means.values())).T
    means["all"] = [
        (np.nansum if "seconds" in n else np.nanmean)(c) for n, c in zip(names, columns, strict=True)
    ]
    print(f"\n{title}\n\n| data | {' | '.join(names)} |\n|{'---|' * (len(names) + 1)}")
    for key, values in means.items():
        print(f"| {key} | {' | '.join(f'{value:.3f}' for value in values)} |", flush=True)
