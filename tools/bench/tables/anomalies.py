"""Anomaly scores on labelled tables: a folder of NPZ files with the rows `X`, and `y` = 1 for an anomaly."""

from pathlib import Path

import numpy as np
import pandas as pd
from command import Bench, print_table, timed
from numpy.typing import NDArray
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

Array = NDArray[np.float64]
MOST_ROWS = 10_000


def split(path: Path, clean: bool, seed: int) -> tuple[Array, Array, Array]:
    """Gives half of the normal rows, or half of all rows, to train on; and the others with their labels."""
    arrays, random = np.load(path), np.random.default_rng(seed)
    rows, labels = arrays["X"].astype(float), arrays["y"]
    if len(rows) > MOST_ROWS:
        kept = random.choice(len(rows), MOST_ROWS, replace=False)
        rows, labels = rows[kept], labels[kept]
    order = random.permutation(np.flatnonzero(labels == 0) if clean else np.arange(len(rows)))
    trained = order[: len(order) // 2]
    others = np.setdiff1d(np.arange(len(rows)), trained)
    return rows[trained], rows[others], labels[others]


def classic_scores(train: Array, test: Array, seed: int) -> dict[str, Array]:
    scaler = StandardScaler().fit(train)
    train, test = scaler.transform(train), scaler.transform(test)
    return {
        "5th neighbour": NearestNeighbors(n_neighbors=5).fit(train).kneighbors(test)[0][:, -1],
        "isolation forest": -IsolationForest(random_state=seed).fit(train).score_samples(test),
    }


def measure(bench: Bench, path: Path, clean: bool, seed: int) -> dict[str, float]:
    train, test, labels = split(path, clean, seed)
    np.save(bench.folder / "train.npy", train)
    np.save(bench.folder / "test.npy", test)
    more: dict[str, float] = {}
    with timed(more, "aetrain's seconds"):
        run = bench.train(bench.folder / "train.npy", seed + 1)
        bench.run("score", run, bench.folder / "test.npy", "-o", bench.folder / "scores.csv")
    ours = pd.read_csv(bench.folder / "scores.csv")
    scores = {"aetrain": ours["score"].to_numpy(), "its error alone": ours["error"].to_numpy()}
    if bench.with_peers:
        from pyod.models.auto_encoder import AutoEncoder  # which takes seconds to import

        with timed(more, "PyOD's seconds"):
            peer = AutoEncoder(random_state=seed, verbose=0)
            peer.fit(train)
            scores["PyOD's AutoEncoder"] = peer.decision_function(test)
        scores |= classic_scores(train, test, seed)
    more["% of normal rows flagged"] = 100 * ours["anomaly"][labels == 0].mean()
    return {name: roc_auc_score(labels, own) for name, own in scores.items()} | more


def compare(bench: Bench) -> None:
    paths = sorted((bench.data / "anomalies").glob("*.npz"))
    for clean, title in (True, "trained on normal rows"), (False, "trained with the anomalies left in"):
        runs = {path.stem: [measure(bench, path, clean, seed) for seed in bench.seeds] for path in paths}
        print_table(f"ROC AUC, {title}", runs)
