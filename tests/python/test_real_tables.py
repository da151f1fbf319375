"""Tables with the faults of real ones, from `init` through training to scores and fillings."""

import json
import unicodedata
from decimal import Decimal
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from aetrain import Autoencoder, Note

pytestmark = pytest.mark.filterwarnings("ignore::aetrain.Note")


def sensors(rows, seed):
    """Six sensors near 20, which all follow one hidden cause."""
    random = np.random.default_rng(seed)
    values = np.outer(random.normal(size=rows), [3, -2, 1, 2, -3, 2]) + random.normal(0, 0.2, (rows, 6))
    return pd.DataFrame(20 + values).add_prefix("s").round(3)


TRAINING, LATER = sensors(400, 1), sensors(200, 2)
LATER.loc[:9, "s0"] += 8  # the ten faults
LEVEL = pd.qcut(TRAINING["s0"], 3, labels=False)


class Run:
    """Trains with `init`'s config, only for fewer epochs."""

    def __init__(self, aetrain, table, keys=None, **form):
        self.aetrain, self.form = aetrain, form
        self.save(table, "train.csv")
        proposed = aetrain("init", "train.csv", "-o", "my.ini", "--force", "--json", **keys or {})
        self.kinds = {column["name"]: column["kind"] for column in json.loads(proposed.stdout)["kinds"]}
        self.notes = proposed.stderr
        aetrain("my.ini", "-o", "run", "--force", pretrain__epochs=10, finetune__epochs=150)

    def save(self, table, path):
        if isinstance(table, str):
            Path(path).write_text(table, encoding=self.form.get("encoding", "utf-8"))
        else:
            table.to_csv(path, index=False, **self.form)

    def apply(self, command, table, **options):
        self.save(table, "later.csv")
        self.aetrain(command, "run", "later.csv", "-o", "out.csv")
        return pd.read_csv("out.csv", **options)

    def finds_the_faults(self, table):
        flags = self.apply("score", table)["anomaly"]
        return flags[:10].all() and flags[10:].mean() < 0.06


@pytest.fixture
def run(aetrain):
    return lambda table, keys=None, **form: Run(aetrain, table, keys, **form)


def test_a_marker_is_named_and_is_a_gap_in_later_files_too(run):
    model = run(
        TRAINING.mask(np.random.default_rng(0).random(TRAINING.shape) < 0.04, -999), sep=";", decimal=","
    )
    assert "'-999'" in model.notes and model.finds_the_faults(LATER)
    filled = model.apply("impute", LATER[10:].assign(s3=-999.0), sep=";", decimal=",")
    assert (filled["s3"].to_numpy() - LATER["s3"][10:]).std() < 0.5


def test_a_stray_cell_is_placed_and_blinds_nothing_and_a_later_one_is_scored(run):
    model = run(TRAINING.assign(s0=TRAINING["s0"].mask(TRAINING.index == 40, 2e7)))
    assert "train.csv:42: 20000000 in column 's0'" in model.notes and model.finds_the_faults(LATER)
    for extreme in 3.4e38, -1e300:
        scores = model.apply("score", LATER.assign(s4=LATER["s4"].mask(LATER.index == 50, extreme)))
        assert (
            scores["anomaly"][50] == 1 and np.isfinite(scores["error"]).all() and scores["anomaly"].sum() < 25
        )
        assert Autoencoder.load("run").score_samples(LATER[:3].assign(s4=[20, extreme, 20])).argmin() == 1


def test_the_unit_makes_no_difference(run):
    usual = run(TRAINING).apply("score", LATER)
    small = run(TRAINING / 2**30).apply("score", LATER / 2**30)
    assert usual["anomaly"][:10].all()
    np.testing.assert_allclose(small["error"], usual["error"], rtol=0.02)


def test_a_column_that_varies_by_rounding_is_constant(run):
    model = run(TRAINING.assign(rate=np.where(LEVEL == 1, 1.1 * 3, 3.3)))
    scores = model.apply("score", LATER.assign(rate=[3.3] * 199 + [3.4]))
    assert scores["error"].iloc[-1] < 1 and model.finds_the_faults(LATER.assign(rate=3.3))


def test_the_time_is_not_learnt_and_ends_each_output(run):
    model = run(TRAINING.assign(logged=1_650_000_000_000 + 500 * TRAINING.index))
    later = LATER.assign(logged=1_660_000_000_000 + 500 * LATER.index)
    assert model.kinds["logged"] == "time" and model.finds_the_faults(later)
    for command in "score", "encode", "reconstruct":
        assert model.apply(command, later).iloc[:, -1].equals(later["logged"])


def test_codes_quantities_and_quoted_words_are_filled_as_they_are_spelt(run):
    table = TRAINING.assign(
        shift=np.where(TRAINING["s0"] > 20, "2.0", "1.0"),
        depot=np.array(["0042", "0107", "5530"])[LEVEL],
        load=[f"{value:.1f} t" for value in TRAINING["s1"]],
        market=np.array(["NA", "DE", "JP"])[LEVEL],
    )
    model = run(table)
    assert [model.kinds[name] for name in table.columns[6:]] == ["category", "category", "number", "category"]
    gappy = table.mask(np.outer(table.index % 2 == 0, table.columns.isin(["shift", "depot", "load"])))
    filled = model.apply("impute", gappy, dtype=str, keep_default_na=False)
    assert filled["market"].tolist() == table["market"].tolist() and filled["load"].str.endswith(" t").all()
    for name in "shift", "depot":
        assert set(filled[name]) == set(table[name]) and (filled[name] == table[name])[::2].mean() > 0.8
    assert '"NA"' in Path("out.csv").read_text()


def test_gaps_in_words_labels_and_mixed_columns_are_told_apart(run):
    table = TRAINING.astype(object).assign(
        trade=np.where(TRAINING.index % 25 == 0, "?", np.array(["smith", "baker", "clerk"])[LEVEL]),
        outlier=(TRAINING.index % 60 == 0).astype(float),
        reference=[f"R-{n}" if n % 3 == 0 else str(7000 + n * 13 % 997) for n in range(400)],
    )
    table.loc[:14, "s1"], table.loc[20:21, "s2"] = "?", "#VALUE!"
    model = run(table)
    assert [model.kinds[name] for name in table.columns[6:]] == ["category", "label", "ignored"]
    assert "2 cells with a spreadsheet's error, first '#VALUE!' in column 's2' of line 22" in model.notes
    assert not model.apply("impute", table, dtype=str).isin(["?", "#VALUE!"]).any(axis=None)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_the_model_remembers_its_encoding_and_accents_match_in_any_form(aetrain, run, encoding):
    table = TRAINING.assign(port=np.array(["Tromsø", "Nîmes", "Åre"])[LEVEL])
    table.to_csv("train.csv", index=False, encoding=encoding)
    assert "data.encoding" in aetrain("init", "train.csv", "-o", "my.ini", code=2).stderr
    expected = run(table, {"data__encoding": encoding}, encoding=encoding).apply("score", table)
    Path("other.csv").write_text(unicodedata.normalize("NFD", table.to_csv(index=False)).upper())
    aetrain("score", "run", "other.csv", "-o", "out.csv", data__encoding="utf-8")
    assert expected["anomaly"].mean() < 0.06 and pd.read_csv("out.csv").equals(expected)


def test_the_model_remembers_its_decimal_mark_and_header(aetrain, run):
    lines = "".join(f"{3 + n % 4}.{100 + n * 7 % 899}\t{10 + n % 9},5\n" for n in range(80))
    model = run("2023\t2024\n" + lines, {"data__decimal": "comma", "data__header": "yes"})
    known = model.apply("score", "2023\t2024\n4120\t12,0\n")["error"]
    assert model.apply("score", "2023\t2024\n4.120\t12\n")["error"].equals(known)
    assert model.apply("score", "2023,2024\n4120.00,12.00\n")["error"].equals(known)
    Path("later.csv").write_text("2023,2024\n4.120,12\n")
    assert "is ambiguous" in aetrain("score", "run", "later.csv", "-o", "out.csv", code=2).stderr
    words = "oak,red\n" + "".join(
        f"{['ash', 'elm'][n % 2]},{['blue', 'grey'][n % 3 % 2]}\n" for n in range(40)
    )
    assert len(run(words, {"data__header": "no"}).apply("score", words)) == 41


def test_logs_are_taken_and_undone_by_every_output(aetrain, run):
    sizes = np.exp((TRAINING - 20) / 1.5) * 1000
    rebuilt = run(sizes).apply("reconstruct", sizes)
    assert np.abs(np.log(rebuilt.clip(1e-9) / sizes)).median(axis=None) < 0.2
    aetrain("export", "run", "-o", "model.onnx")
    exported = onnxruntime.InferenceSession("model.onnx").run(
        ["reconstructions"], {"rows": sizes.to_numpy("float32")}
    )
    np.testing.assert_allclose(exported[0], rebuilt, rtol=1e-3, atol=1e-3)
    model = Autoencoder.load("run")
    np.testing.assert_allclose(model.inverse_transform(model.transform(sizes)), rebuilt, rtol=1e-3, atol=1e-3)


def test_a_frame_gets_the_columns_that_init_gives_its_csv_and_the_same_scores(aetrain):
    frame = TRAINING.assign(
        customer_id=np.arange(400) * 7 + 5000,
        joined=pd.date_range("2024-01-01", periods=400, freq="D"),
        price=[Decimal(f"{value:.2f}") for value in TRAINING["s0"]],
        visits=pd.Series([pd.NA if n % 9 == 0 else n % 13 for n in range(400)], dtype=object),
        depth=["?" if n % 11 == 0 else f"{value:.1f}" for n, value in enumerate(TRAINING["s2"])],
        member=TRAINING["s1"] > 20,
        branch=LEVEL * 10,
        region=np.array(["NA", "EMEA", "APAC"])[LEVEL],
    )
    with pytest.warns(Note, match="'customer_id' is set aside"):
        model = Autoencoder(epochs=20, settings={"data.categories": "branch"}).fit(frame)
    kinds = [column["kind"] for column in model.schema_["columns"]]
    assert kinds[6:] == ["identifier", "time", "number", "whole number", "number", *["category"] * 3]
    frame.to_csv("frame.csv", index=False)
    proposed = aetrain("init", "frame.csv", "-o", "my.ini", "--json", data__categories="branch")
    assert [column["kind"] for column in json.loads(proposed.stdout)["kinds"]] == kinds
    model.save("model")
    for form in {"index": False}, {"sep": ";", "decimal": ",", "columns": frame.columns[::-1]}:
        frame.assign(
            price=frame["price"].astype(float), depth=pd.to_numeric(frame["depth"], errors="coerce")
        ).to_csv("frame.csv", **form)
        aetrain("score", "model", "frame.csv", "-o", "out.csv")
        np.testing.assert_allclose(pd.read_csv("out.csv")["error"], -model.score_samples(frame), rtol=1e-4)


def test_an_array_keeps_its_columns_and_its_mask_is_gaps():
    values = np.column_stack([TRAINING, 2000 + np.arange(400) % 20, np.arange(400), LEVEL % 2])
    mask = np.random.default_rng(0).random(values.shape) < 0.1
    filled = (
        Autoencoder(epochs=20)
        .fit(np.ma.array(np.where(mask, 1e6, values), mask=mask))
        .impute(np.ma.array(values, mask=mask))
    )
    gappy = np.where(mask, np.nan, values)
    np.testing.assert_array_equal(filled, Autoencoder(epochs=20).fit(gappy).impute(gappy))
    assert (filled == values)[~mask].all() and set(filled[:, -1]) == {0, 1}


def test_categories_that_differ_after_a_nul_stay_apart():
    frame = pd.DataFrame({"x": [1, 5] * 10, "word": ["a\0b", "a\0c"] * 10})
    assert len(Autoencoder(1, epochs=1).fit(frame).schema_["columns"][1]["categories"]) == 2
