"""Fillings look like their column, and nothing but the gaps is written."""

from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from aetrain import Imputer, Note

pytestmark = pytest.mark.filterwarnings("ignore::aetrain.Note")
QUICK = {"epochs": 40, "members": 2, "settings": {"pretrain.epochs": 0, "finetune.epochs": 1}}
CAUSE = np.random.default_rng(0).normal(size=300).clip(-2.5, 2.5)
GAPS = np.arange(300) % 10 == 3


def german(text):
    return text.translate(str.maketrans(",.", ".,"))


# How each column spells the cause, and the pattern of its cells.
SPELLINGS = {
    "percent": (lambda x: f"{50 + 10 * x:.1f}%", r"\d\d\.\d%"),
    "whole_percent": (lambda x: f"{50 + 10 * x:.0f} %", r"\d\d %"),
    "grouped": (lambda x: f"{2e6 + 3e5 * x:,.0f}", r"\d,\d{3},\d{3}"),
    "swiss": (lambda x: f"{5e4 + 1e4 * x:,.0f}".replace(",", "'"), r"\d\d'\d{3}"),
    "dollars": (lambda x: f"${5000 + 1000 * x:,.2f}", r"\$\d,\d{3}\.\d\d"),
    "euros": (lambda x: f"{50 + 10 * x:.2f} €", r"\d\d\.\d\d €"),
    "balance": (lambda x: f"(${-90 * x:.2f})" if x < 0 else f"${90 * x:.2f}", r"\$\d+\.\d\d|\(\$\d+\.\d\d\)"),
    "change": (lambda x: f"{3 * x:+.1f}", r"[-+]\d\.\d"),
    "mass": (lambda x: f"{50 + 10 * x:.1f}kg", r"\d\d\.\dkg"),
    "length": (lambda x: f"{50 + 10 * x:.0f} cm", r"\d\d cm"),
    "tiny": (lambda x: f"{5e-5 + 1e-5 * x:.3e}", r"\d\.\d{3}e-05"),
    "huge": (lambda x: f"{5e7 + 1e7 * x:.2E}", r"\d\.\d\dE\+07"),
}
SPELT = pd.DataFrame({name: map(spell, CAUSE) for name, (spell, _) in SPELLINGS.items()})
HOLES = (np.arange(300)[:, None] + np.arange(len(SPELLINGS))) % 10 == 0


def values_of(cells):
    return cells.str.replace("(", "-").str.replace(r"[^-+.\deE]", "", regex=True).astype(float)


def assert_spelt(filled):
    assert filled.mask(HOLES).equals(SPELT.mask(HOLES))
    for name, (_, pattern) in SPELLINGS.items():
        found, true = values_of(filled[name]), values_of(SPELT[name])
        assert filled[name].str.fullmatch(pattern).all(), name
        assert found.between(true.min(), true.max()).all() and (found - true).std() < 0.15 * true.std(), name


@pytest.fixture
def learn(aetrain):
    def run(**keys):
        aetrain("init", "train.csv", "-o", "my.ini", **keys)
        aetrain("my.ini", "-o", "run", masked__epochs=40, pretrain__epochs=0, finetune__epochs=1)

    return run


@pytest.fixture
def impute(aetrain):
    def run(path, *flags, **form):
        aetrain("impute", "run", path, "-o", "filled.csv", *flags)
        return pd.read_csv("filled.csv", dtype=str, **form)

    return run


def test_the_command_spells_fillings_like_their_column(learn, impute):
    SPELT.mask(HOLES).to_csv("train.csv", index=False)
    learn()
    assert_spelt(impute("train.csv"))
    means = impute("train.csv", "--means")["percent"][HOLES[:, 0]]
    assert means.str.fullmatch(r"\d\d\.\d{3,}%").mean() > 0.8


def test_an_imputer_spells_fillings_like_their_column():
    imputer = Imputer(**QUICK).fit(SPELT.mask(HOLES))
    first, second = imputer.draw(SPELT.mask(HOLES), 2)
    for filled in imputer.transform(SPELT.mask(HOLES)), first, second:
        assert_spelt(filled)
    assert not first["dollars"].equals(second["dollars"])


def test_a_column_with_no_cell_to_go_by_gets_the_decimals_of_its_range(learn, impute):
    table = pd.DataFrame(
        {"age": (40 + 12 * CAUSE + 0.03).round(2), "visits": (9 + 3 * CAUSE).round(), "x": CAUSE}
    )
    table.to_csv("train.csv", index=False)
    learn()
    table.assign(age=None, visits=None).to_csv("empty.csv", index=False)
    filled = impute("empty.csv")
    assert filled["age"].str.fullmatch(r"\d\d\.\d\d").all() and filled["visits"].str.fullmatch(r"\d+").all()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_german_table_keeps_its_marks_and_its_encoding(aetrain, learn, impute, encoding):
    table = pd.DataFrame(
        {
            "Größe": [german(f"{50 + 10 * x:.2f}") for x in CAUSE],
            "Zahl": [german(f"{5e4 + 1e4 * x:,.0f}") for x in CAUSE],
            "Stadt": np.where(CAUSE > 0, "München", "Köln"),
        }
    )
    table.mask(HOLES[:, :3]).to_csv("train.csv", index=False, sep=";", encoding=encoding)
    learn(data__encoding=encoding)
    filled = impute("train.csv", sep=";", encoding=encoding)
    assert filled.mask(HOLES[:, :3]).equals(table.mask(HOLES[:, :3]))
    assert filled["Größe"].str.fullmatch(r"\d\d,\d\d").all() and set(filled["Stadt"]) == {"München", "Köln"}
    assert filled["Zahl"].str.fullmatch(r"\d\d\.\d{3}").all()
    assert "note" not in aetrain("score", "run", "filled.csv", "-o", "scores.csv").stderr


def test_a_filling_that_the_encoding_lacks_is_refused(aetrain, learn):
    pd.DataFrame({"x": CAUSE, "town": np.where(CAUSE > 0, "Łask", "Kiel")}).to_csv("train.csv", index=False)
    learn()
    Path("new.csv").write_text("x,town\n2.1,\n")
    refusal = aetrain("impute", "run", "new.csv", "-o", "out.csv", code=2, data__encoding="cp1252").stderr
    assert "'Ł', which cp1252 lacks" in refusal and not Path("out.csv").exists()


def test_an_imputer_writes_only_the_gaps_and_in_their_columns_type():
    high = CAUSE > 0
    full = pd.DataFrame(
        {
            "x": CAUSE,
            "answer": np.where(high, np.resize(["Yes", "yes", "YES"], 300), np.resize(["No", " no"], 300)),
            "large": pd.array((CAUSE * 1e15).astype(np.int64) + 10**17 + 1, "Int64"),
            "flag": pd.Series(high.tolist(), dtype=object),
            "count": pd.Series((9 + 3 * CAUSE).astype(int).tolist(), dtype=object),
            "price": [Decimal(f"{50 + 10 * x:.2f}") for x in CAUSE],
            "band": pd.cut(CAUSE, 3),
        }
    )
    gappy = full.copy()
    gappy.loc[GAPS, full.columns[1:]] = None
    imputer = Imputer(**QUICK).fit(gappy)
    filled = imputer.transform(gappy)
    assert filled.dtypes.equals(gappy.dtypes) and filled.notna().all(axis=None)
    for name in full:
        assert filled[name][~GAPS].tolist() == full[name][~GAPS].tolist(), name
        assert {type(cell) for cell in filled[name].tolist()} == {type(full[name].tolist()[0])}, name
    assert (filled["flag"] == high)[GAPS].mean() > 0.8
    assert imputer.transform(full).equals(full)


def test_an_imputer_fills_markers_and_leaves_a_new_category():
    table = pd.DataFrame(
        {"x": CAUSE, "n": (50 + 10 * CAUSE).astype(np.int16), "side": np.where(CAUSE > 0, "p", "q")}
    )
    marked = table.assign(n=table["n"].mask(GAPS, -999))
    imputer = Imputer(**QUICK).fit(marked)
    filled = imputer.transform(marked.assign(side="new"))
    assert filled["n"].dtype == np.int16 and (filled["n"] - table["n"]).abs().max() < 10
    assert (filled["side"] == "new").all()
    assert imputer.transform(table.assign(x=None))["x"].map(type).eq(float).all()


def test_true_and_false_pass_between_files_and_frames(learn, impute):
    table = pd.DataFrame({"x": CAUSE, "y": np.where(GAPS, np.nan, 2 * CAUSE), "ok": CAUSE > 0})
    table.to_csv("train.csv", index=False)
    learn()
    assert Imputer.load("run").transform(table)["ok"].equals(table["ok"])
    gappy = table.assign(ok=table["ok"].astype("boolean").mask(GAPS))
    for given in gappy, gappy[GAPS | (CAUSE > 0)]:
        filled = Imputer.load("run").transform(given)["ok"]
        assert (
            filled.dtype == "boolean"
            and (filled == table["ok"][given.index])[gappy["ok"].isna()].mean() > 0.8
        )
    Imputer(**QUICK).fit(gappy).save("run/model.safetensors")
    gappy.to_csv("gappy.csv", index=False)
    assert set(impute("gappy.csv")["ok"]) == {"True", "False"}


def test_a_column_that_was_empty_in_training_is_left_with_a_note():
    array = np.c_[CAUSE, np.where(GAPS, np.nan, 2 * CAUSE), np.full(300, np.nan)]
    imputer = Imputer(**QUICK).fit(array)
    with pytest.warns(
        Note, match=r"column 2 \(from 0\) was empty in the training rows, so its 300 gaps are left"
    ):
        filled = imputer.transform(array)
    assert np.isnan(filled).sum(axis=0).tolist() == [0, 0, 300]
