"""Softmax groups and learnt variances, in RBMs that are small enough to enumerate, and in autoencoders."""

import itertools
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from aetrain._model import Model
from scipy.special import expit, logsumexp, softmax
from scipy.stats import chisquare
from test_export import run_onnx

RBM = {"network__input": "softmax", "network__layers": 4, "network__code": "logistic", "finetune__epochs": 0}
RBM |= {"pretrain__method": "pcd", "pretrain__epochs": 150, "pretrain__learning_rate": 0.2}
STATES = pd.DataFrame(itertools.product("abc", [3, 7], "wxyz"), columns=["first", "bit", "second"])


def units_of(table):
    own = [table["first"] == value for value in "abc"] + [table["bit"] == 7]
    return np.column_stack(own + [table["second"] == value for value in "wxyz"]).astype(float)


def save_table(rows=600):
    random = np.random.default_rng(0)
    table = STATES.sample(rows, replace=True, weights=random.gamma(1, size=len(STATES)), random_state=1)
    table.to_csv("table.csv", index=False)
    return table


def parameters():
    model = Model.load("run")
    names = "weight", "visible_bias", "hidden_bias"
    return (model.tensor(f"rbms.0.{name}").astype(float).squeeze() for name in names)


def log_masses(units):
    weights, visible, hidden = parameters()
    return units @ visible + np.logaddexp(0, units @ weights.T + hidden).sum(1)


@pytest.mark.parametrize("method", ["pcd", "pt", "cd"])
def test_a_potts_model_learns_and_its_likelihoods_and_samples_match_enumeration(aetrain, train, method):
    table = save_table()
    train("table.csv", **RBM | {"pretrain__method": method})
    STATES.to_csv("states.csv", index=False)
    masses = log_masses(units_of(STATES))
    expected = masses - logsumexp(masses)
    aetrain("likelihood", "run", "states.csv", "-o", "each.csv")
    found = pd.read_csv("each.csv")
    np.testing.assert_allclose(found["log_likelihood"], expected, atol=1e-4)
    cube = masses.reshape(3, 2, 4)
    pseudo = sum(cube - logsumexp(cube, axis, keepdims=True) for axis in range(3)).ravel()
    np.testing.assert_allclose(found["pseudo_likelihood"], pseudo, atol=1e-4)
    annealed = aetrain(
        "likelihood", "run", "states.csv", "--partition=ais", "--json", apply__anneal_steps=500
    )
    assert json.loads(annealed.stdout)["log_partition"] == pytest.approx(logsumexp(masses), abs=0.03)

    independent = sum(
        np.log(table[name].map(table[name].value_counts(normalize=True))).mean() for name in table
    )
    assert (log_masses(units_of(table)) - logsumexp(masses)).mean() > independent + 0.1
    aetrain("sample", "run", "-n", "4000", "-o", "drawn.csv", apply__gibbs_steps=200)
    counts = pd.read_csv("drawn.csv").value_counts().reindex(pd.MultiIndex.from_frame(STATES), fill_value=0)
    assert counts.sum() == 4000
    assert chisquare(counts, 4000 * np.exp(expected)).pvalue > 1e-4


def test_an_unseen_category_gets_the_likelihood_of_the_rarest(aetrain, train):
    table = save_table()
    train("table.csv", **RBM | {"pretrain__epochs": 3})
    Path("new.csv").write_text(f"first,bit,second\na,3,{table['second'].value_counts().idxmin()}\na,3,new\n")
    assert "rarest" in aetrain("likelihood", "run", "new.csv", "-o", "each.csv").stderr
    first, second = pd.read_csv("each.csv")["log_likelihood"]
    assert first == second


def test_the_likeliest_epoch_is_kept_also_after_resuming_and_the_errors_agree(aetrain, train):
    save_table()
    STATES.to_csv("states.csv", index=False)
    keys = RBM | {"data__validation": "states.csv", "pretrain__decay": "none", "pretrain__epochs": 12}
    train("table.csv", "last", **keys)
    last = json.loads(Path("last/summary.json").read_text())["validation_error"]
    assert pd.read_csv("last/metrics.csv")["validation_error"].iloc[-1] == pytest.approx(last, rel=1e-5)

    keys["pretrain__keep"] = "best"
    train("table.csv", **keys | {"pretrain__epochs": 9})
    done = train("table.csv", "run", "--resume", **keys)
    history = pd.read_csv("run/metrics.csv")["pseudo_likelihood"]
    np.testing.assert_array_equal(history, pd.read_csv("last/metrics.csv")["pseudo_likelihood"])
    assert history.idxmax() < 9 and f"keeping epoch {history.idxmax() + 1} of 12" in done.stderr
    kept = json.loads(aetrain("likelihood", "run", "states.csv", "--json").stdout)["pseudo_likelihood"]
    assert kept == pytest.approx(history.max(), abs=1e-5)


def test_numbers_beside_categories_have_a_density_that_integrates_to_one(aetrain, train):
    random = np.random.default_rng(0)
    side = random.integers(0, 2, 600)
    table = pd.DataFrame(
        {"x": 2 * side - 1 + 0.3 * random.normal(size=600), "side": np.where(side, "right", "left")}
    )
    table.to_csv("table.csv", index=False)
    keys = {"network__variance": "learnt", "data__scale": "none", "data__validation": 0.2}
    train(
        "table.csv",
        **RBM | keys | {"pretrain__method": "pt", "pretrain__learning_rate": 0.05, "pretrain__epochs": 400},
    )
    assert Model.load("run").tensor("rbms.0.visible_deviation").ravel() == pytest.approx(
        [0.3, 1, 1], abs=0.06
    )
    grid = pd.DataFrame(itertools.product(np.arange(-4, 4, 0.02), ["left", "right"]), columns=["x", "side"])
    grid.to_csv("grid.csv", index=False)
    for how, tolerance in ("exact", 1e-3), ("ais", 0.1):
        aetrain(
            "likelihood", "run", "grid.csv", "-o", "each.csv", f"--partition={how}", apply__anneal_steps=2000
        )
        assert np.exp(pd.read_csv("each.csv")["log_likelihood"]).sum() * 0.02 == pytest.approx(
            1, abs=tolerance
        )
    summary = json.loads(Path("run/summary.json").read_text())
    assert pd.read_csv("run/metrics.csv")["validation_error"].iloc[-1] == pytest.approx(
        summary["validation_error"], rel=1e-5
    )
    aetrain("sample", "run", "-n", "500", "-o", "drawn.csv")
    drawn = pd.read_csv("drawn.csv")
    assert ((drawn["x"] > 0) == (drawn["side"] == "right")).mean() > 0.9


def test_inits_gaussian_rbm_draws_samples_as_tight_as_the_clusters(aetrain):
    random = np.random.default_rng(0)
    np.save("points.npy", random.choice([0.2, 0.8], (500, 1)) + 0.03 * random.normal(size=(500, 2)))
    aetrain(
        "init", "points.npy", "-o", "my.ini", network__layers=3, network__input="gaussian", finetune__epochs=0
    )
    aetrain("my.ini", "-o", "run")
    aetrain("sample", "run", "-n", "500", "-o", "drawn.npy")
    near = [(np.linalg.norm(np.load("drawn.npy") - centre, axis=1) < 0.15).mean() for centre in (0.2, 0.8)]
    assert sum(near) > 0.95 and min(near) > 0.35


def test_a_constant_columns_deviation_stays_positive(train):
    np.save("rows.npy", np.column_stack([np.zeros(200), np.linspace(-1, 1, 200)]))
    keys = {"network__input": "gaussian", "network__variance": "learnt", "pretrain__learning_rate": 0.05}
    train("rows.npy", **RBM | keys | {"pretrain__epochs": 1000})
    assert 1 / 64 <= Model.load("run").tensor("rbms.0.visible_deviation").ravel()[0] < 0.15


def test_an_autoencoder_gives_chances_and_refining_and_exports_follow(aetrain, table):
    table = (
        table.drop(columns="id")
        .assign(bit=np.where(table["noise"] > 0, 5, 9), size=list("sml") * 50)
        .dropna()
    )
    table.to_csv("table.csv", index=False)
    aetrain(
        "init", "table.csv", "-o", "my.ini", network__masked="no", data__scale="standard", data__numbers="bit"
    )
    assert "input = softmax" in Path("my.ini").read_text()
    aetrain("my.ini", "-o", "run", finetune__epochs=60)
    rows = np.column_stack(
        [
            table[["small", "large"]],
            pd.get_dummies(table["colour"]),
            table[["noise", "bit"]],
            pd.get_dummies(table["size"]),
        ]
    ).astype(float)
    model = Model.load("run")
    offset, scale = model.tensor("input.offset"), model.tensor("input.scale")
    signal = (rows - offset) * scale
    for first in 0, 2:
        weights, biases = (
            [model.tensor(f"layers.{first + i}.{kind}") for i in (0, 1)] for kind in ("weight", "bias")
        )
        signal = (
            expit(signal @ weights[0].T + biases[0]) @ weights[1].T
            + biases[1]
            + signal @ model.tensor(f"layers.{first + 1}.shortcut").T
        )
    signal[:, 2:5], signal[:, 6], signal[:, 7:] = (
        softmax(signal[:, 2:5], 1),
        expit(signal[:, 6]),
        softmax(signal[:, 7:], 1),
    )
    plain = json.loads(aetrain("reconstruct", "run", "table.csv", "-o", "out.npy", "--json").stdout)["error"]
    for found in np.load("out.npy"), run_onnx(aetrain, "both", rows)["reconstructions"]:
        np.testing.assert_allclose((found - offset) * scale, signal, atol=1e-4)
    refined = aetrain("reconstruct", "run", "table.csv", "-o", "out.npy", "--json", "--refine")
    assert json.loads(refined.stdout)["error"] < 0.995 * plain
