"""Filling gaps: a folder of complete CSV tables, from which cells are removed at random."""

from pathlib import Path

import numpy as np
import pandas as pd
from command import Bench, print_table, timed
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

REMOVED, DRAWS, FOREST_ROUNDS = 0.15, 200, 4


def numbers_of(table: pd.DataFrame) -> list[str]:
    return list(table.select_dtypes("number").columns)


def fill_with_means(gappy: pd.DataFrame) -> pd.DataFrame:
    return gappy.fillna({**gappy.mode().iloc[0], **gappy[numbers_of(gappy)].mean()})


def miss_forest(gappy: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Stekhoven and Bühlmann's method: a forest predicts each column's gaps from the others, in turn."""
    table = fill_with_means(gappy)
    common = {"n_estimators": 100, "max_features": 0.33, "random_state": seed, "n_jobs": -1}
    for _ in range(FOREST_ROUNDS):
        for name in gappy.columns:
            others = pd.get_dummies(table.drop(columns=name)).to_numpy(np.float32)
            known = gappy[name].notna().to_numpy()
            is_number = name in numbers_of(gappy)
            forest = (
                RandomForestRegressor(min_samples_leaf=3, **common)
                if is_number
                else RandomForestClassifier(**common)
            )
            table.loc[~known, name] = forest.fit(others[known], gappy[name][known]).predict(others[~known])
    return table


def judge(who: str, filled: pd.DataFrame, full: pd.DataFrame, gone: pd.DataFrame) -> dict[str, float]:
    """The RMSE in standard deviations, and the share of right texts, as means over the columns."""
    numbers = numbers_of(full)
    texts = full.columns.difference(numbers)
    misses = ((filled[numbers] - full[numbers]) / full[numbers].std()).where(gone[numbers])
    right = (filled[texts] == full[texts]).astype(float).where(gone[texts])
    return {f"{who}: numbers": ((misses**2).mean() ** 0.5).mean(), f"{who}: text": right.mean().mean()}


def count_invalid(filled: pd.DataFrame, gappy: pd.DataFrame) -> int:
    count = 0
    for name, cells in filled.items():
        known = gappy[name].dropna()
        if name not in numbers_of(gappy):
            valid = cells.isin(known)
        else:
            valid = cells.between(known.min(), known.max()) & ((cells % 1 == 0) | (known % 1 != 0).any())
        count += int((~valid).sum())
    return count


def coverage(draws: pd.DataFrame, full: pd.DataFrame, gone: pd.DataFrame) -> float:
    """The share of the removed numbers that lie within the middle 90% of their draws."""
    numbers = numbers_of(full)
    low, high = np.quantile(
        draws[numbers].to_numpy(float).reshape(DRAWS, len(full), -1), [0.05, 0.95], axis=0
    )
    inside = (low <= full[numbers]) & (full[numbers] <= high)
    return float(inside.to_numpy()[gone[numbers].to_numpy()].mean())


def measure(bench: Bench, path: Path, seed: int) -> dict[str, float]:
    full = pd.read_csv(path)
    gappy = full.mask(np.random.default_rng(seed).random(full.shape) < REMOVED)
    gone, source, output = gappy.isna(), bench.folder / "gappy.csv", bench.folder / "filled.csv"
    gappy.to_csv(source, index=False)
    more: dict[str, float] = {}
    with timed(more, "aetrain's seconds"):
        run = bench.train(source, seed + 1)
        bench.run("impute", run, source, "-o", output, "--means")
    figures = judge("aetrain", pd.read_csv(output), full, gone)
    if bench.with_peers:
        with timed(more, "MissForest's seconds"):
            filled = miss_forest(gappy, seed)
        figures |= judge("MissForest", filled, full, gone) | judge(
            "means", fill_with_means(gappy), full, gone
        )
    bench.run("impute", run, source, "-o", output)
    more["invalid fillings"] = count_invalid(pd.read_csv(output), gappy)
    bench.run("impute", run, source, "-o", output, "--draws", DRAWS)
    draws = pd.read_csv(output).drop(columns="draw")
    more["invalid fillings"] += count_invalid(draws, gappy)
    return figures | more | {"within 90% of the draws": coverage(draws, full, gone)}


def compare(bench: Bench) -> None:
    paths = sorted((bench.data / "gaps").glob("*.csv*"))
    runs = {
        path.name.partition(".")[0]: [measure(bench, path, seed) for seed in bench.seeds] for path in paths
    }
    print_table(f"Filling {REMOVED:.0%} of the cells", runs)
