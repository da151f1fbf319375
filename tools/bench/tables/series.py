"""Scores over time: a folder of series with a `timestamp` and a `value`, and their anomalous spans."""

import numpy as np
import pandas as pd
from anomalies import classic_scores
from command import Bench, print_table
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.metrics import roc_auc_score

WINDOW, MOST_TRAINING_ROWS = 48, 3000


def measure(bench: Bench, name: str, spans: pd.DataFrame, seed: int) -> dict[str, float]:
    """Trains on the rows before the first anomaly, and judges the scores of all later ones."""
    (path,) = (bench.data / "series").glob(f"{name}*")
    series = pd.read_csv(path)
    times = pd.to_datetime(series["timestamp"])
    labels = np.any([times.between(span.start, span.end) for span in spans.itertuples()], axis=0)
    trained = min(int(labels.argmax()), MOST_TRAINING_ROWS)
    series[:trained].to_csv(bench.folder / "start.csv", index=False)
    run = bench.train(bench.folder / "start.csv", seed + 1, f"data.window={WINDOW}")
    bench.run("score", run, path, "-o", bench.folder / "scores.csv")
    ours = pd.read_csv(bench.folder / "scores.csv")[trained:]
    scores = {"aetrain": ours["score"].to_numpy(), "its error alone": ours["error"].to_numpy()}
    if bench.with_peers:
        windows = sliding_window_view(series["value"].to_numpy(float), WINDOW)
        scores |= classic_scores(windows[: trained - WINDOW + 1], windows[trained - WINDOW + 1 :], seed)
    return {who: roc_auc_score(labels[trained:], own) for who, own in scores.items()}


def compare(bench: Bench) -> None:
    spans = pd.read_csv(bench.data / "series" / "anomalies.csv", header=0, names=["series", "start", "end"])
    runs = {
        str(name): [measure(bench, str(name), own, seed) for seed in bench.seeds]
        for name, own in spans.groupby("series")
    }
    print_table(f"ROC AUC of each time, from a window of {WINDOW}", runs)
