"""Anomaly scores and fillings from masked networks, with the config that `init` writes."""

import json
import re
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from aetrain import Autoencoder, Detector
from aetrain._model import Model

pytestmark = pytest.mark.filterwarnings("ignore::aetrain.Note")
QUICK = {"masked__epochs": 15, "masked__units": 20, "pretrain__epochs": 1, "finetune__epochs": 3}


@pytest.fixture
def learn(aetrain):
    def run(frame, *options, **keys):
        frame.to_csv("train.csv", index=False)
        aetrain("init", "train.csv", "-o", "my.ini", "--force", *options)
        return aetrain("my.ini", "-o", "run", "--force", **keys)

    return run


@pytest.fixture
def score(aetrain):
    def run(frame, *arguments, model="run"):
        frame.to_csv("new.csv", index=False)
        done = aetrain("score", model, "new.csv", "-o", "scores.csv", *arguments)
        scores = pd.read_csv("scores.csv")
        scores.attrs["notes"] = done.stderr
        return scores

    return run


def readings(seed, rows, columns=6, noise=0.1):
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, 2)) @ np.random.default_rng(9).normal(size=(2, columns))
    return pd.DataFrame(20 + 3 * (values + noise * random.normal(size=values.shape))).add_prefix("s").round(2)


def amounts(seed, rows):
    """Positive, over several orders of magnitude, and all driven by one size."""
    random = np.random.default_rng(seed)
    logs = 5 + 1.5 * random.normal(size=(rows, 1)) + 0.15 * random.normal(size=(rows, 6))
    return pd.DataFrame(np.exp(logs)).add_prefix("amount").round(2)


def patients(seed, rows, gaps=0.0):
    random = np.random.default_rng(seed)
    age = random.integers(18, 80, rows)
    frame = pd.DataFrame(
        {
            "age": age,
            "pressure": (90 + age / 2 + 3 * random.normal(size=rows)).round(1),
            "bill": np.exp(age / 12 + 0.3 * random.normal(size=rows)).round(2),
            "retired": (age > 64) * 1,
            "ward": np.array(["north", "east", "south"])[(age - 18) // 21],
        }
    )
    return frame.mask(random.random(frame.shape) < gaps).astype({"age": "Int64", "retired": "Int64"})


def features_of(frame, schema):
    parts = [
        np.where(
            frame[[c["name"]]].isna(),
            np.nan,
            frame[[c["name"]]].to_numpy(object, na_value="") == c["categories"],
        )
        if c["role"] == "category"
        else frame[[c["name"]]].to_numpy(float, na_value=np.nan)
        for c in schema["columns"]
        if c["role"] in ("number", "category")
    ]
    return np.hstack(parts)


def reference_score(model, row):
    """docs/method.md's score of one row, in double precision, from the model's tensors."""
    schema = model.describe()

    def tensor(name):
        return model.tensor(name).astype(float).squeeze()

    unit = tensor("input.log_unit")
    x = (
        np.where(unit > 0, np.log1p(row / np.where(unit > 0, unit, 1)), row) - tensor("input.offset")
    ) * tensor("input.scale")
    widths = [len(column.get("categories", "1")) for column in schema["columns"]]
    cells = np.split(np.arange(len(x)), np.cumsum(widths)[:-1])
    known = [i for i, cell in enumerate(cells) if not np.isnan(x[cell[0]])]

    def units_of(cell):
        if len(cell) > 1:
            return x[cell]
        knots = np.unique(tensor("masked.knots")[cell[0]])
        ramps = np.clip((x[cell] - knots[:-1]) / np.diff(knots), 0, 1) - 0.5 if len(knots) > 2 else []
        limit = abs(knots).max() + 1
        return np.r_[np.clip(x[cell], -limit, limit), 1, ramps]

    def surprise(member, hidden):
        def layer(name, below):
            return tensor(f"masked.{member}.{name}.weight") @ below + tensor(f"masked.{member}.{name}.bias")

        inputs = [
            np.nan_to_num(units_of(cell)) * (i in known and i != hidden) for i, cell in enumerate(cells)
        ]
        top = layer("second", layer("first", np.concatenate(inputs)).clip(0)).clip(0)
        if widths[hidden] > 1:
            return np.log(np.exp(layer("logits", top)).sum()) - layer("logits", top) @ x[cells[hidden]]
        deviation = np.log1p(np.exp(layer("deviations", top)[hidden])) + 0.05
        return ((x[hidden] - layer("means", top)[hidden]) / deviation) ** 2 / 2 + np.log(deviation)

    usual = tensor("score.usual_surprises")
    terms = [sum(np.mean([surprise(m, i) for m in range(schema["members"])]) - usual[i] for i in known)]
    distances = np.sqrt(np.nansum((tensor("score.neighbours") - x) ** 2, axis=1) * len(cells) / len(known))
    terms += [np.sort(distances)[1], np.sort(distances[:512])[len(distances[:512]) // 20]]
    return np.mean((np.array(terms) - tensor("score.centres")) / tensor("score.spreads"))


def test_the_command_the_predictor_and_onnx_all_give_the_references_score(aetrain, learn, score):
    learn(patients(0, 600, 0.05), **QUICK)
    new = patients(1, 40, 0.15).dropna(how="all").assign(pressure=lambda frame: frame.pressure + 0.05)
    new.loc[0, "pressure"] = 1e6
    model = Model.load("run")
    rows = features_of(new, model.describe())
    kept = new.pressure.notna().to_numpy()  # so that none is a copy of a training row
    expected = np.array([reference_score(model, row) for row in rows[kept]])
    np.testing.assert_allclose(score(new)["score"][kept], expected, rtol=1e-4, atol=1e-4)
    new.loc[1, ["ward", "pressure"]] = "west", 100.05
    scores = score(new)["score"].to_numpy()
    np.testing.assert_allclose(-Detector.load("run").score_samples(new), scores, rtol=1e-5, atol=1e-6)
    np.testing.assert_allclose(
        -Autoencoder.load("run").score_samples(new), pd.read_csv("scores.csv")["error"], rtol=1e-4
    )
    aetrain("export", "run", "--part=score", "-o", "score.onnx")
    onnx.checker.check_model("score.onnx", full_check=True)
    found = onnxruntime.InferenceSession("score.onnx").run(
        None, {"rows": features_of(new, model.describe()).astype(np.float32)}
    )
    np.testing.assert_allclose(found[0][kept, 0], scores[kept], rtol=1e-3, atol=1e-3)


def test_faults_are_flagged_with_their_cause_and_training_rows_are_scored_honestly(learn, score):
    train, faulty = readings(0, 600), readings(1, 500)
    faulty.loc[:19, "s2"] += 12
    learn(train)
    scores, own = score(faulty), score(train)
    assert scores["anomaly"][:20].all() and (scores["cause_1"][:20] == "s2").all()
    assert scores["anomaly"][20:].mean() < 0.03 and 1 <= own["anomaly"].sum() <= 6
    stored = Model.load("run").describe()["score_quantiles"]
    np.testing.assert_allclose(
        np.quantile(own["score"], [0, 0.5, 0.9]), [stored[0], stored[500], stored[900]], atol=1e-4
    )


def test_copies_of_a_row_do_not_lower_the_threshold(learn, score):
    learn(pd.concat([readings(0, 150, 40, 0.5)] * 4))
    later = score(readings(1, 500, 40, 0.5))
    assert later["anomaly"].mean() < 0.05
    assert (later["error"] > Model.load("run").describe()["threshold"]).mean() < 0.2


@pytest.mark.parametrize("seed", [1, 2])
def test_rows_that_tie_with_the_threshold_are_below_it(learn, score, seed):
    switches = pd.DataFrame(np.random.default_rng(seed).choice(["on", "off"], (1000, 3)), columns=[*"abc"])
    learn(switches, run__seed=seed, **QUICK)
    assert score(switches)["anomaly"].mean() <= 0.01


def test_a_row_that_makes_up_most_of_a_table_does_not_hide_the_anomalies(learn, score):
    train = readings(0, 600)
    train.iloc[100:] = train.iloc[0]
    learn(train, **QUICK)
    assert score(train[99:104].assign(s0=[99, *train.s0[:1].repeat(4)]))["anomaly"].tolist() == [
        1,
        0,
        0,
        0,
        0,
    ]


def test_an_unseen_category_is_always_flagged_and_the_first_cause(learn, score):
    learn(readings(0, 400, 12, 1).assign(coin=["gold", "silver"] * 200), **QUICK)
    scores = score(readings(1, 100, 12, 1).assign(coin=["tin"] * 30 + ["gold"] * 70), "--quantile=1")
    assert scores["anomaly"][:30].all() and (scores["cause_1"][:30] == "coin").all()
    assert scores["anomaly"][30:].sum() <= 1


def test_heavy_tails_hide_no_fault_and_give_no_negative_filling(aetrain, learn, score):
    train, faulty = amounts(0, 800), amounts(1, 300)
    faulty.iloc[:50, 3] *= 20
    learn(train.mask(np.random.default_rng(2).random(train.shape) < 0.15))
    assert score(faulty)["anomaly"][:50].sum() >= 45
    for flags in [], ["--means"], ["--draws=3"]:
        aetrain("impute", "run", "train.csv", "-o", "filled.csv", *flags)
        assert (pd.read_csv("filled.csv")[train.columns] >= train.min()).all(axis=None)


def test_drift_and_too_few_rows_are_told_and_calibrating_mends_both(aetrain, learn, score):
    assert "the threshold comes from 60 rows, and the quantile 0.99 needs 99" in learn(readings(0, 60)).stderr
    assert "the threshold comes from 60 rows" in Path("run/report.html").read_text()
    moved, later = (readings(seed, 400).assign(s4=lambda frame: frame.s4 + 15) for seed in (1, 2))
    before = score(later)
    assert re.search(r"are flagged, where the quantile allows 1%.* is column 's4'", before.attrs["notes"])
    moved.to_csv("moved.csv", index=False)
    for output in "newer.safetensors", "run":
        aetrain("calibrate", "run", "moved.csv", "-o", output)
        after = score(later, model=output)
        assert after["anomaly"].mean() < 0.03 and "note" not in after.attrs["notes"]
        assert after["score"].equals(before["score"])
    assert "is an input" in aetrain("calibrate", "run", "moved.csv", "-o", "moved.csv", code=2).stderr


def test_without_masked_networks_the_score_is_the_error(aetrain, learn, score):
    learn(patients(0, 200, 0.1), network__masked="no")
    scores = score(patients(1, 50))
    assert scores["score"].equals(scores["error"])
    for words in (
        ["impute", "run", "train.csv", "-o", "x.csv", "--draws=2"],
        ["export", "run", "--part=score", "-o", "x.onnx"],
    ):
        assert "network.masked = yes" in aetrain(*words, code=2).stderr
    aetrain("impute", "run", "train.csv", "-o", "filled.csv")
    assert_valid("filled.csv")
    aetrain("calibrate", "run", "new.csv", "-o", "run")
    assert score(patients(1, 50), "--quantile=0.5")["anomaly"].sum() == 25


def assert_valid(path):
    filled, known = pd.read_csv(path, dtype=str), pd.read_csv("train.csv")
    spellings = {
        "age": r"\d\d",
        "pressure": r"\d+\.\d",
        "bill": r"\d+\.\d\d?",
        "retired": "0|1",
        "ward": "north|east|south",
    }
    for name, spelling in spellings.items():
        assert filled[name].str.fullmatch(spelling).all(), name
        assert (
            name == "ward" or filled[name].astype(float).between(known[name].min(), known[name].max()).all()
        )


def test_fillings_are_valid_and_near_and_draws_cover_the_truth(aetrain, learn):
    full, gappy = patients(0, 700), patients(0, 700, 0.15)
    learn(gappy.assign(patient_id=[None] + [f"p{i}" for i in range(699)]))
    assert (
        "column 'patient_id' is not learnt, so its 1 gap is left"
        in aetrain("impute", "run", "train.csv", "-o", "filled.csv").stderr
    )
    assert_valid("filled.csv")
    filled, gone = pd.read_csv("filled.csv"), gappy.isna()
    assert (filled[full.columns] == full).mask(gone, True).all(axis=None)
    assert (filled.ward == full.ward)[gone.ward].mean() > 0.85
    assert (filled.age - full.age)[gone.age].std() < 0.3 * full.age.std()
    aetrain("impute", "run", "train.csv", "-o", "means.csv", "--means")
    assert (pd.read_csv("means.csv").age % 1 != 0)[gone.age].mean() > 0.9

    aetrain("impute", "run", "train.csv", "-o", "draws.csv", "--draws=100")
    assert_valid("draws.csv")
    draws = pd.read_csv("draws.csv")
    assert draws["draw"].tolist() == np.repeat(np.arange(100), 700).tolist()
    low, high = np.quantile(draws[["pressure", "bill"]].to_numpy().reshape(100, 700, 2), [0.05, 0.95], axis=0)
    inside = ((low <= full[["pressure", "bill"]]) & (full[["pressure", "bill"]] <= high)).to_numpy()
    assert 0.8 < inside[gone[["pressure", "bill"]].to_numpy()].mean() < 0.99
    together = draws[np.tile(gone.age & gone.pressure & gone.bill, 100)]
    assert (
        np.corrcoef(together.age - together.groupby("patient_id").age.transform("mean"), together.pressure)[
            0, 1
        ]
        > 0.3
    )
    assert (
        "leave one out"
        in aetrain("impute", "run", "train.csv", "-o", "x.csv", "--draws=2", "--means", code=2).stderr
    )


def test_a_label_by_its_name_alone_is_learnt_if_it_has_gaps_to_fill(aetrain):
    for gaps, name, learnt in (0, "species", 4), (0.1, "species", 5), (0.1, "label", 4):
        patients(0, 100, gaps).rename(columns={"ward": name}).to_csv("train.csv", index=False)
        assert (
            json.loads(aetrain("init", "train.csv", "-o", "my.ini", "--force", "--json").stdout)["columns"]
            == learnt
        )


def waves(seed, rows, sensors):
    steps = np.arange(rows)[:, None] + 7 * np.arange(sensors)
    frame = (
        pd.DataFrame(np.sin(steps / 4) + 0.05 * np.random.default_rng(seed).normal(size=steps.shape))
        .add_prefix("sensor")
        .round(3)
    )
    return frame.assign(time=pd.date_range("2025-01-01", periods=rows, freq="h"))


def test_a_single_series_gets_a_window_that_finds_an_ordinary_value_at_the_wrong_time(aetrain, learn, score):
    learn(waves(0, 600, 1), masked__epochs=30)
    assert re.search(r"window = 48\b", Path("my.ini").read_text())
    later = waves(1, 400, 1)
    later.loc[200:209, "sensor0"] = 0.5
    scores = score(later, "--report", "scores.html")
    assert scores["time"].tolist() == later["time"].astype(str).tolist()
    assert scores["anomaly"][205:248].all() and scores["anomaly"].drop(range(200, 258)).mean() < 0.1
    page = Path("scores.html").read_text()
    assert "Scores over time" in page and "2025-01-17 15:00:00" in page
    later[:47].to_csv("short.csv", index=False)
    assert (
        "has 47 rows, and one window takes 48"
        in aetrain("score", "run", "short.csv", "-o", "x.csv", code=2).stderr
    )


def test_every_command_gives_a_series_one_line_for_each_row(aetrain, learn, score):
    learn(waves(0, 500, 3), "--set=data.window=8", masked__epochs=60)
    full = waves(1, 100, 3)
    sensors, faulty, gappy = full.columns[:3], full.copy(), full.copy()
    faulty.loc[50, "sensor1"] += 2
    assert (score(faulty)["cause_1"][50:58] == "sensor1").all()
    gappy.loc[[0, 30, 99], sensors] = np.nan
    gappy.to_csv("gappy.csv", index=False)
    for command in "impute", "reconstruct":
        aetrain(command, "run", "gappy.csv" if command == "impute" else "train.csv", "-o", "out.csv")
        assert abs(pd.read_csv("out.csv")[sensors][:100] - full[sensors]).max(axis=None) < 0.4
    aetrain("index", "run", "train.csv", "-o", "train.index")
    aetrain("search", "train.index", "gappy.csv", "-k", "3", "-o", "near.csv")
    assert pd.read_csv("near.csv")["query_time"].tolist() == full["time"].astype(str).repeat(3).tolist()
    aetrain("encode", "run", "gappy.csv", "-o", "codes.npy")
    loaded = Autoencoder.load("run")
    np.testing.assert_allclose(loaded.transform(gappy), np.load("codes.npy"), atol=1e-4)
    np.testing.assert_allclose(-loaded.score_samples(gappy), score(gappy)["error"], rtol=1e-4)
    assert abs(loaded.inverse_transform(loaded.transform(full))[7:] - full[sensors][7:]).max(axis=None) < 0.4
    windows = np.lib.stride_tricks.sliding_window_view(gappy[sensors].to_numpy(np.float32), (8, 3)).reshape(
        -1, 24
    )
    for part, expected in ("encoder", np.load("codes.npy")), ("score", score(gappy)[["score"]]):
        aetrain("export", "run", f"--part={part}", "-o", "out.onnx")
        np.testing.assert_allclose(
            onnxruntime.InferenceSession("out.onnx").run(None, {"rows": windows})[0], expected[7:], atol=2e-3
        )


def test_users_text_stays_text_in_the_page_of_scores(learn, score):
    def named(frame):
        return frame.rename(columns={"s0": "<b>s0"}).assign(id=[f"<i>{i}" for i in range(len(frame))])

    learn(named(readings(0, 120)), **QUICK)
    score(named(readings(1, 30)), "--report", "scores.html")
    page = Path("scores.html").read_text()
    assert "&#60;b&#62;s0" in page and "&#60;i&#62;" in page and "<i>" not in page and "<b>s0" not in page
