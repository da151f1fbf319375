"""Series, thresholds, and what the commands say about them."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from aetrain import Detector
from aetrain._model import Model

pytestmark = pytest.mark.filterwarnings("ignore::aetrain.Note")


@pytest.fixture
def learn(aetrain):
    def run(frame, folder="run", **keys):
        frame.to_csv("train.csv", index=False)
        proposed = aetrain("init", "train.csv", "-o", "my.ini", "--force", data__window=keys.pop("window", 1))
        keys = {"masked__epochs": 30, "pretrain__epochs": 0, "finetune__epochs": 2, **keys}
        return proposed, aetrain("my.ini", "-o", folder, **keys)

    return run


@pytest.fixture
def apply(aetrain):
    def run(command, frame, *arguments, model="run"):
        frame.to_csv("new.csv", index=False)
        return aetrain(command, model, "new.csv", "-o", "out.csv", *arguments)

    return run


def wave(seed, rows):
    values = np.sin(np.arange(rows) / 4) + 0.05 * np.random.default_rng(seed).normal(size=rows)
    return pd.DataFrame(
        {"time": pd.date_range("2025-01-01", periods=rows, freq="5h"), "level": values.round(3)}
    )


def readings(seed, rows):
    random = np.random.default_rng(seed)
    return pd.DataFrame(random.normal(size=(rows, 1)) + 0.2 * random.normal(size=(rows, 4))).add_prefix("s")


@pytest.mark.parametrize("masked", ["yes", "no"])
def test_the_report_lists_a_spike_once_at_its_own_row_and_no_drift_is_told(learn, apply, masked):
    learn(wave(0, 600), window=24, network__masked=masked)
    for row in 5, 23, 30, 150, 299:
        later = wave(1, 300)
        later.loc[row, "level"] = 9
        assert "has moved" not in apply("score", later, "--report=page.html").stderr
        top = re.findall(r"^<tr><th>(\d+)(.*)", Path("page.html").read_text(), re.M)
        assert int(top[0][0]) == row and str(later["time"][row]) in top[0][1] and "</span> 9 " in top[0][1]
        assert (
            float(re.search("<b>(.*)</b>", top[1][1])[1]) < float(re.search("<b>(.*)</b>", top[0][1])[1]) / 5
        )
    assert "has moved" in apply("score", later.assign(level=later["level"] + 3)[:100]).stderr


def test_draws_in_a_series_follow_each_other_and_a_long_gap_is_told(learn, apply):
    random = np.random.default_rng(0)
    walk = np.convolve(random.normal(size=2099), 0.95 ** np.arange(100), "valid")
    learn(wave(0, 2000).assign(level=walk.round(3)), window=16)
    gappy = wave(0, 100).assign(level=walk[:100].round(3))
    gappy.loc[30:79, "level"] = np.nan
    assert (
        "a gap of 50 rows from row 30 (from 0), and a window has 16"
        in apply("impute", gappy, "--draws=40").stderr
    )
    draws = pd.read_csv("out.csv")["level"].to_numpy().reshape(40, 100)
    assert (draws[:, :30] == gappy["level"][:30].to_numpy()).all()
    assert np.diff(draws[:, 30:80]).std() < 1.6 * np.diff(walk).std()
    assert draws[:, 50:60].std(axis=0).mean() > 0.6 * walk.std()
    assert "note" not in apply("impute", gappy[:40]).stderr


def test_a_series_out_of_order_or_with_empty_lines_gets_a_note(aetrain, learn, apply):
    series = wave(0, 200)
    proposed, trained = learn(series[::-1], window=8, masked__epochs=1)
    assert "200 rows, and 1 column to learn" in proposed.stdout and "in windows of 8" in proposed.stdout
    assert all("goes back at 199 rows, first at row 1" in done.stderr for done in (proposed, trained))
    swapped = series.iloc[[*range(50), 51, 50, *range(52, 200)]]
    for form in "%Y-%m-%dT%H:%M", "%d.%m.%Y %H:%M:%S", "%m/%d/%y %I:%M %p", "%Y%m%d%H":
        for rows, told in (series, False), (swapped, True):
            notes = apply("score", rows.assign(time=rows["time"].dt.strftime(form))).stderr
            assert ("goes back" in notes) == ("at 1 row, first at row 51" in notes) == told, form
    Path("holes.csv").write_text("level\n" + "0.5\n0.1\n" * 9 + "\n\n0.2\n\n")
    assert "has 2 empty lines between" in aetrain("score", "run", "holes.csv", "-o", "out.csv").stderr


def test_calibrate_replaces_only_its_own_model_and_resuming_tells_of_its_loss(aetrain, learn):
    learn(readings(1, 120), "other", masked__epochs=1)
    learn(readings(0, 120), masked__epochs=1)
    resume = ["my.ini", "-o", "run", "--resume"]
    keys = {"masked__epochs": 1, "pretrain__epochs": 0, "finetune__epochs": 2}
    Path("letter").write_text("Dear all")
    shutil.copy("train.csv", "victim.csv")
    for victim in map(Path, ("letter", "victim.csv", "other/model.safetensors")):
        before = victim.read_bytes()
        aetrain("calibrate", "run", "train.csv", "-o", victim, code=2)
        assert victim.read_bytes() == before
    assert "is not this model" in aetrain("calibrate", "run", "train.csv", "-o", "other", code=2).stderr
    assert "no name for one" in aetrain("calibrate", "run", "train.csv", "-o", "new.NPY", code=2).stderr
    assert "was calibrated" not in aetrain(*resume, **keys).stderr
    for output in "copy.safetensors", "copy.safetensors", "run":
        aetrain("calibrate", "run", "victim.csv", "-o", output)
    assert "was calibrated" in aetrain(*resume, **keys).stderr


def test_masked_networks_know_every_category_of_the_training_file(learn, apply):
    table = readings(0, 300).assign(kind=[f"rare{i}" for i in range(20)] + ["a", "b"] * 140)
    learn(table, "plain", network__masked="no")
    learn(table, masked__epochs=2)
    plain, masked = (len(Model.load(run).describe()["columns"][4]["categories"]) for run in ("plain", "run"))
    assert plain < masked == 22
    assert "did not see" not in apply("score", table).stderr
    done = apply("impute", table[:1].assign(s0=None, kind="new"))
    assert "1 cell with a category that training did not see. Such a cell is kept" in done.stderr
    assert "training mean" not in done.stderr and "wrote 1 row, with 1 gap filled" in done.stdout


def test_a_detector_keeps_its_quantile(aetrain, apply):
    table = readings(0, 300)
    detector = Detector(0.9, epochs=5, settings={"pretrain.epochs": 0, "finetune.epochs": 1}).fit(table)
    detector.save("model")
    loaded = Detector.load("model")
    assert (loaded.quantile, loaded.offset_) == (0.9, detector.offset_)
    assert 25 <= (loaded.predict(table) == -1).sum() <= 31
    apply("score", table, model="model")
    assert pd.read_csv("out.csv")["anomaly"].eq(1).tolist() == (loaded.predict(table) == -1).tolist()
    apply("score", table, "--quantile=0.99", model="model")
    assert pd.read_csv("out.csv")["anomaly"].sum() <= 3
    assert "quantile 0.9 was" in aetrain("calibrate", "model", "new.csv", "-o", "model").stdout
    assert Detector.load("model").quantile == 0.9
