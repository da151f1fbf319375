"""The shortcut that starts as PCA, biases that start from the data, and the report's verdict on both."""

import json
import re
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from aetrain._model import Model

SHORTCUT = {"network__shortcut": "yes", "data__validation": 0.2}


def summary():
    return json.loads(Path("run/summary.json").read_text())


def save_linear(rows, columns):
    random = np.random.default_rng(0)
    np.save(
        "rows.npy",
        random.normal(size=(rows, 3)) @ random.normal(size=(3, columns))
        + random.normal(size=(rows, columns)),
    )
    return np.load("rows.npy")


def save_curved():
    angles = np.random.default_rng(0).uniform(0, 5, (400, 1))
    np.save("rows.npy", np.sin(angles * np.arange(1, 10) / 3 + np.arange(9)))
    return np.load("rows.npy")


def test_the_network_starts_as_numpys_pca(aetrain, train):
    rows = save_linear(200, 31)
    train("rows.npy", network__shortcut="yes", finetune__learning_rate=1e-12, finetune__weight_decay=0)
    scaled = (rows - rows.mean(0)) / rows.std(0)
    axes = np.linalg.svd(scaled, full_matrices=False)[2][:5]
    aetrain("reconstruct", "run", "rows.npy", "-o", "out.npy")
    np.testing.assert_allclose(
        (np.load("out.npy") - rows.mean(0)) / rows.std(0), scaled @ axes.T @ axes, atol=1e-3
    )


def test_a_run_that_cannot_beat_pca_ends_as_pca_and_says_so(train):
    save_linear(40, 300)
    assert (
        "no epoch beat the start from PCA"
        in train("rows.npy", finetune__learning_rate=0.1, **SHORTCUT).stderr
    )
    assert summary()["validation_error"] == pytest.approx(summary()["pca_validation_error"], rel=1e-6)
    page = Path("run/report.html").read_text()
    assert "as good as PCA, and no better" in page and "Note: no epoch beat the start from PCA" in page


def test_inits_config_beats_pca_on_a_curve_and_refining_and_exports_follow(aetrain):
    rows = save_curved()
    aetrain("init", "rows.npy", "-o", "my.ini", network__masked="no")
    aetrain("my.ini", "-o", "run")
    assert summary()["validation_error"] < 0.2 * summary()["pca_validation_error"]
    verdict = re.search(r"<b>The autoencoder beats PCA.*?</p>", Path("run/report.html").read_text())[0]
    aetrain("report", "run")
    assert verdict in Path("run/report.html").read_text() and "the column means" in verdict
    plain, refined = (
        json.loads(aetrain("reconstruct", "run", "rows.npy", "-o", "out.npy", "--json", *flag).stdout)[
            "error"
        ]
        for flag in ([], ["--refine"])
    )
    assert refined < 0.9 * plain
    aetrain("reconstruct", "run", "rows.npy", "-o", "out.npy")
    aetrain("export", "run", "-o", "out.onnx")
    codes, found = onnxruntime.InferenceSession("out.onnx").run(None, {"rows": rows.astype(np.float32)})
    np.testing.assert_allclose(found, np.load("out.npy"), atol=1e-4)
    aetrain("export", "run", "--format=npy", "--part=decoder", "-o", "arrays")
    part = {path.stem: np.load(path) for path in Path("arrays").glob("*.npy")}
    hidden = 1 / (1 + np.exp(-codes @ part["weight0"].T - part["bias0"]))
    outputs = hidden @ part["weight1"].T + part["bias1"] + codes @ part["shortcut1"].T
    np.testing.assert_allclose(outputs / part["scale"] + part["offset"], found, atol=1e-4)


@pytest.mark.parametrize("key", ["network.code=binary", "network.tied=yes"])
def test_auto_gives_way_where_yes_is_refused(train, key):
    save_curved()
    assert "network.shortcut needs" in train("rows.npy", "run", f"--set={key}", code=2, **SHORTCUT).stderr
    assert "shortcut" not in train("rows.npy", "run", f"--set={key}", network__shortcut="auto").stderr


@pytest.mark.parametrize("epochs", [0, 1])
def test_output_biases_start_at_the_datas_means(train, pictures, epochs):
    still = {"pretrain__epochs": epochs, "pretrain__learning_rate": 1e-12, "finetune__epochs": 0}
    train("pictures.npy", **still)
    train("pictures.npy", "paper", network__biases="zero", **still)
    np.testing.assert_allclose(
        1 / (1 + np.exp(-Model.load("run").tensor("layers.3.bias")[0])), pictures.mean(0) / 255, rtol=1e-4
    )
    assert abs(Model.load("paper").tensor("layers.3.bias")).max() < 1e-6


def test_the_reports_examples_take_the_labels_in_turn(train, pictures):
    order = np.argsort(np.load("labels.npy"))
    np.save("pictures.npy", pictures[order].reshape(-1, 6, 6))
    np.save("labels.npy", np.load("labels.npy")[order])
    train("pictures.npy", data__train_labels="labels.npy")
    assert re.findall(r"class='tag'>(\d)<", Path("run/report.html").read_text())[:12] == [*"012345"] * 2
