"""How time and memory grow with the rows of a table."""

import time
from pathlib import Path

import numpy as np
import pandas as pd
from command import Bench

COLUMNS, BUDGET = 50, "200M"


def save_table(path: Path, rows: int) -> None:
    random = np.random.default_rng(0)
    mix = random.normal(size=(8, COLUMNS))
    for first in range(0, rows, 50_000):
        values = np.tanh(random.normal(size=(50_000, 8))) @ mix + 0.1 * random.normal(size=(50_000, COLUMNS))
        table = pd.DataFrame(values.round(3)).add_prefix("v")
        table.to_csv(path, index=False, header=not first, mode="a" if first else "w")


def compare(bench: Bench) -> None:
    print(f"\nA table of {COLUMNS} columns, with run.memory = {BUDGET}\n")
    print(
        "| rows | seconds to init and train | peak MB | seconds to score | peak MB |\n|---|---|---|---|---|"
    )
    table, config, run = bench.folder / "large.csv", bench.folder / "large.ini", bench.folder / "run"
    memory = f"--set=run.memory={BUDGET}"
    for rows in 250_000, 500_000, 1_000_000:
        save_table(table, rows)
        start = time.perf_counter()
        training = max(
            bench.peak_memory("init", table, "-o", config, "--force", memory),
            bench.peak_memory(config, "-o", run, "--force"),
        )
        trained = time.perf_counter()
        scoring = bench.peak_memory("score", run, table, "-o", bench.folder / "scores.csv", memory)
        seconds = trained - start, time.perf_counter() - trained
        print(
            f"| {rows} | {seconds[0]:.1f} | {training:.0f} | {seconds[1]:.1f} | {scoring:.0f} |", flush=True
        )
