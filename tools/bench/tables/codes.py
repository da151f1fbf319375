"""Reconstruction against PCA, on data where PCA is hard to beat."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from command import Bench, print_table


def save_linear_rows(path: Path) -> Path:
    """300 noisy rows of 2,000 columns, which mix 20 causes."""
    random = np.random.default_rng(0)
    np.save(
        path, random.normal(size=(300, 20)) @ random.normal(size=(20, 2000)) + random.normal(size=(300, 2000))
    )
    return path


def measure(bench: Bench, path: Path, seed: int) -> dict[str, float]:
    summary = json.loads((bench.train(path, seed + 1) / "summary.json").read_text())
    ours, pca = summary["validation_error"], summary["pca_validation_error"]
    return {"aetrain": ours, "PCA": pca, "ratio": ours / pca}


def compare(bench: Bench, more: Sequence[Path]) -> None:
    paths = [bench.data / "tables" / "ionosphere.csv", save_linear_rows(bench.folder / "linear.npy"), *more]
    print_table(
        "Validation error",
        {path.name: [measure(bench, path, seed) for seed in bench.seeds] for path in paths},
    )
