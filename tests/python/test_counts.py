"""Counts: their scalings and outputs against NumPy, and what `init` makes of them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from aetrain import Autoencoder, BadInputError
from aetrain._model import Model
from scipy.special import softmax, xlogy
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from test_export import run_onnx

RECIPE = {"pretrain__epochs": 0, "network__hidden": "tanh"}


def make_counts(rows=240, columns=45, size=None):
    """Three kinds of row, of very different totals. The first is empty, and so is the last column."""
    random = np.random.default_rng(0)
    kinds = np.arange(rows) % 3
    means = random.dirichlet(np.full(columns, 0.3), 3)[kinds] * random.uniform(20, 80, (rows, 1))
    counts = random.poisson(means if size is None else random.gamma(size, means / size)).astype(float)
    counts[0] = counts[:, -1] = 0
    scipy.sparse.save_npz("counts.npz", scipy.sparse.csr_array(counts))
    return counts, kinds


def scale(counts, method):
    if method == "tfidf":
        return TfidfTransformer().fit(counts).transform(np.log1p(counts)).toarray()
    totals = np.maximum(counts.sum(1, keepdims=True), 1e-30)
    return np.log1p(counts if method == "log1p" else counts * totals.mean() / totals)


def run_layers(rows, layers):
    model = Model.load("run")
    for i in layers:
        rows = rows @ model.tensor(f"layers.{i}.weight").T + model.tensor(f"layers.{i}.bias")
        rows = rows if i % 2 else np.tanh(rows)
    return rows


def output_of(aetrain, command, data):
    aetrain(command, "run", data, "-o", "out.npy")
    return np.load("out.npy")


@pytest.mark.parametrize(
    ("method", "units"),
    [("tfidf", "multinomial"), ("totals", "negative_binomial"), ("log1p", "multinomial")],
)
def test_codes_counts_scores_and_exports_are_numpys(aetrain, train, method, units):
    counts, _ = make_counts()
    train("counts.npz", data__scale=method, network__input=units, **RECIPE)
    codes = run_layers(scale(counts, method), [0, 1])
    shares = softmax(run_layers(codes, [2, 3]), axis=1)
    totals = counts.sum(1, keepdims=True)
    own = counts / np.maximum(totals, 1)
    np.save("dense.npy", counts)
    for data in "counts.npz", "dense.npy":
        np.testing.assert_allclose(output_of(aetrain, "encode", data), codes, atol=1e-5)
        np.testing.assert_allclose(output_of(aetrain, "reconstruct", data), shares * totals, rtol=1e-4)
        aetrain("score", "run", data, "-o", "scores.csv")
        errors = pd.read_csv("scores.csv")["error"]
        np.testing.assert_allclose(errors, xlogy(own, own / shares).sum(1), rtol=1e-4)
    np.save("codes.npy", codes)
    np.testing.assert_allclose(output_of(aetrain, "decode", "codes.npy"), shares * totals.mean(), rtol=1e-4)
    both = run_onnx(aetrain, "both", counts)
    np.testing.assert_allclose(both["codes"], codes, atol=1e-5)
    np.testing.assert_allclose(both["reconstructions"], shares * totals, rtol=1e-4)
    alone = run_onnx(aetrain, "decoder", codes)["reconstructions"]
    np.testing.assert_allclose(alone, shares * totals.mean(), rtol=1e-4)
    loaded = Autoencoder.load("run")
    np.testing.assert_allclose(loaded.transform(counts[:9]), codes[:9], atol=1e-5)
    np.testing.assert_allclose(loaded.score_samples(scipy.sparse.csr_array(counts)), -errors, rtol=1e-5)


@pytest.mark.parametrize("method", ["tfidf", "totals", "log1p"])
def test_a_scaling_is_undone_for_gaussian_outputs_and_gives_no_negative_count(aetrain, train, method):
    counts, _ = make_counts(columns=12)
    keys = {"data__scale": method, "network__input": "gaussian", "pretrain__epochs": 0}
    train(
        "counts.npz", network__layers="24, 12", network__shortcut="yes", finetune__learning_rate=1e-12, **keys
    )
    np.testing.assert_allclose(output_of(aetrain, "reconstruct", "counts.npz"), counts, atol=0.01)
    train("counts.npz", "run", "--force", **keys)
    rebuilt = output_of(aetrain, "reconstruct", "counts.npz")
    assert rebuilt.min() == 0 < rebuilt.max()
    exported = run_onnx(aetrain, "both", counts)["reconstructions"]
    np.testing.assert_allclose(exported, rebuilt, rtol=1e-3, atol=1e-3)


def test_the_learnt_dispersion_is_the_datas(train):
    counts, _ = make_counts(1500, size=2)
    train("counts.npz", network__input="negative_binomial", network__layers=1, finetune__epochs=60,
          finetune__learning_rate=0.02, finetune__mask_noise=0.5, pretrain__epochs=0)  # fmt: skip
    overdispersed = np.median(
        np.exp(np.fromfile("run/weights/log_size1.bin", np.float32))[counts.mean(0) > 1]
    )
    assert 0.5 < overdispersed < 4


def test_streamed_and_resumed_rows_give_the_same_bytes(train):
    make_counts()
    keys = {"network__input": "negative_binomial", "finetune__mask_noise": 0.3, "finetune__decay": "none"}
    keys |= {"finetune__warmup": 0, **RECIPE}
    train("counts.npz", "whole", **keys)
    train("counts.npz", "parts", finetune__epochs=2, run__memory="4K", **keys)
    train("counts.npz", "parts", "--resume", run__memory="4K", **keys)
    assert Path("whole/model.safetensors").read_bytes() == Path("parts/model.safetensors").read_bytes()


def test_init_recognises_counts_and_its_codes_tell_the_kinds_apart(aetrain):
    counts, kinds = make_counts(columns=210)
    np.save("cells.npy", counts * 10)
    np.save("measures.npy", counts + 0.5)
    for data, units in (
        ("measures.npy", "gaussian"),
        ("cells.npy", "negative_binomial"),
        ("counts.npz", "multinomial"),
    ):
        aetrain("init", data, "-o", "my.ini", "--force")
        assert f"input = {units}" in Path("my.ini").read_text()
    aetrain("my.ini", "-o", "run", finetune__epochs=30)
    codes = output_of(aetrain, "encode", "counts.npz")[1:]
    assert LogisticRegression().fit(codes[::2], kinds[1::2]).score(codes[1::2], kinds[2::2]) > 0.98
    assert "Kullback-Leibler" in Path("run/report.html").read_text()


def test_a_batch_that_the_decoder_is_told_stays_out_of_the_code(aetrain, train):
    random = np.random.default_rng(1)
    cause, lab = random.normal(size=(600, 1)), np.arange(600) % 2
    counts = random.poisson(
        3 * np.exp(0.4 * cause * random.normal(size=30) + lab[:, None] * random.normal(size=30))
    )
    table = pd.DataFrame(counts).add_prefix("gene")
    table.assign(lab=np.where(lab, "North", "South")).to_csv("cells.csv", index=False)
    table.to_csv("plain.csv", index=False)
    Path("labs.txt").write_text("\n".join(np.where(lab, "north", "SOUTH")))
    keys = {"network__input": "multinomial", "data__scale": "log1p", "network__layers": "16, 1"}
    keys |= {"finetune__epochs": 150, "finetune__learning_rate": 0.01, **RECIPE}

    def correlations(data, **more):
        train(data, "run", "--force", **keys, **more)
        code = output_of(aetrain, "encode", "plain.csv")[:, 0]
        return abs(np.corrcoef([code, cause[:, 0], lab])[0, 1:])

    assert correlations("plain.csv")[1] > 0.8
    by_column = correlations("cells.csv", data__batch="lab")
    assert by_column[0] > 0.9 and by_column[1] < 0.3
    np.testing.assert_allclose(correlations("plain.csv", data__train_batches="labs.txt"), by_column)
    error = json.loads(aetrain("eval", "run", "plain.csv", "--json").stdout)["error"]
    assert error == pytest.approx(json.loads(Path("run/summary.json").read_text())["train_error"], rel=1e-5)


@pytest.mark.parametrize(
    ("cell", "keys", "message"),
    [
        (-1, {}, "column 'b' reaches -1, and counts are never negative"),
        ("", {}, "column 'b' has a gap"),
        (1, {"data__scale": "standard"}, "needs data.scale = totals, tfidf"),
        (1, {"network__masked": "yes"}, "network.masked needs"),
        (1, {"pretrain__epochs": 2}, "pretrain.epochs needs to be 0"),
        (1, {"finetune__optimizer": "cg"}, "finetune.optimizer needs to be adam or sgd"),
        (1, {"finetune__loss": "squared_error"}, "does not go with multinomial"),
        (1, {"data__batch": "nowhere"}, "data.batch: "),
    ],
)
def test_what_counts_cannot_have_is_refused(aetrain, cell, keys, message):
    Path("rows.csv").write_text(f"a,b\n1,2\n0,{cell}\n3,1\n")
    Path("my.ini").write_text("[data]\ntrain = rows.csv\n[network]\nlayers = 1\ninput = multinomial\n")
    assert message in aetrain("my.ini", code=2, **keys).stderr


def test_python_fits_counts_and_refuses_negative_ones():
    counts, _ = make_counts()
    fitted = Autoencoder((8, 3), epochs=3, settings={"network.input": "multinomial"})
    codes = fitted.fit_transform(scipy.sparse.csr_array(counts))
    np.testing.assert_allclose(
        fitted.inverse_transform(codes).sum(1), fitted.inverse_transform(codes[:1]).sum(), rtol=1e-5
    )
    with pytest.raises(BadInputError, match="never negative"):
        fitted.transform(-counts)


def test_an_empty_row_has_no_causes_and_a_matrix_of_them_is_refused(aetrain, train):
    counts, _ = make_counts()
    keys = RECIPE | {"network__input": "multinomial"}
    train("counts.npz", **keys)
    aetrain("score", "run", "counts.npz", "-o", "scores.csv")
    np.testing.assert_array_equal(pd.read_csv("scores.csv")["cause_1"].isna(), counts.sum(1) == 0)
    np.save("zeros.npy", 0 * counts)
    assert "no count above 0" in train("zeros.npy", "other", code=2, **keys).stderr
    refused = train("counts.npz", "held", code=2, data__validation="zeros.npy", **keys)
    assert "the validation rows of" in refused.stderr
