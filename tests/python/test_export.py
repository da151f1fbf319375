import json
import re
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

MANUAL = Path(__file__).parents[2] / "docs/export.md"
# With the usual small weights, so short a run gives every row the same bits.
BINARY = {"network__code": "binary", "pretrain__weight_spread": 1}


def run_onnx(aetrain, part, inputs):
    aetrain("export", "run", "--format=onnx", f"--part={part}", "-o", "model.onnx")
    onnx.checker.check_model("model.onnx", full_check=True)
    session = onnxruntime.InferenceSession("model.onnx")
    (port,) = session.get_inputs()
    inputs = inputs.astype(np.float64 if "double" in port.type else np.float32)
    assert session.run(None, {port.name: inputs[:1]})[0].shape[0] == 1
    return dict(
        zip((out.name for out in session.get_outputs()), session.run(None, {port.name: inputs}), strict=True)
    )


def outputs_of(aetrain, command, data):
    aetrain(command, "run", data, "-o", "out.npy")
    rows = np.load("out.npy")
    assert np.ptp(rows, axis=0).max() > 0, "outputs that ignore the input would match any encoder"
    return rows.reshape(len(rows), -1)


def check_all_parts(aetrain, data, rows):
    codes, reconstructions = outputs_of(aetrain, "encode", data), outputs_of(aetrain, "reconstruct", data)
    scale = np.fromfile("run/weights/scale.bin")
    both = run_onnx(aetrain, "both", rows)
    for found in both["codes"], run_onnx(aetrain, "encoder", rows)["codes"]:
        assert abs(found - codes).max() < 1e-4
    for found in both["reconstructions"], run_onnx(aetrain, "decoder", codes)["reconstructions"]:
        assert abs((found - reconstructions) * scale).max() < 1e-4


@pytest.mark.parametrize(
    "keys",
    [
        {},
        BINARY,
        {"network__hidden": "relu", "network__code": "tanh", "network__tied": "yes", "pretrain__epochs": 0},
    ],
)
def test_onnx_matches_the_commands_on_pictures(aetrain, train, pictures, keys):
    train("pictures.npy", **keys)
    check_all_parts(aetrain, "pictures.npy", pictures)


@pytest.mark.parametrize("offset", [0, 1e12])
def test_onnx_matches_the_commands_on_a_scaled_table_with_gaps(aetrain, train, table, offset):
    table["large"] += offset
    table.to_csv("table.csv", index=False)
    train("table.csv", data__id="id")
    parts = table[["small", "large"]], pd.get_dummies(table["colour"]), table[["noise"]]
    check_all_parts(aetrain, "table.csv", np.hstack(parts))
    (schema,) = onnx.load("model.onnx").metadata_props
    assert json.loads(schema.value)["columns"][3]["categories"] == ["blue", "green", "red"]


def test_onnx_matches_a_classifier(aetrain, train, pictures):
    train("pictures.npy", network__classifier="yes", data__train_labels="labels.npy")
    aetrain("classify", "run", "pictures.npy", "-o", "out.csv")
    expected = pd.read_csv("out.csv").filter(like="p_").to_numpy()
    assert abs(run_onnx(aetrain, "both", pictures)["probabilities"] - expected).max() < 1e-5
    assert "no decoder" in aetrain("export", "run", "--part=decoder", "-o", "x.onnx", code=2).stderr


@pytest.mark.parametrize("keys", [{}, BINARY])
def test_the_manuals_numpy_gives_what_the_commands_give(aetrain, train, pictures, keys):
    train("pictures.npy", **keys)
    names = {}
    exec(re.search(r"## NumPy.*?```python\n(.*?)```", MANUAL.read_text(), re.S)[1], names)
    codes, reconstructions = (outputs_of(aetrain, name, "pictures.npy") for name in ("encode", "reconstruct"))
    cases = (
        ("both", pictures, reconstructions),
        ("encoder", pictures, codes),
        ("decoder", codes, reconstructions),
    )
    for part, given, expected in cases:
        aetrain("export", "run", "--format=npy", f"--part={part}", "-o", "npy")
        aetrain("export", "run", "--format=raw", f"--part={part}", "-o", "raw")
        np.testing.assert_allclose(names["run"]("npy", given), expected, atol=1e-4 * expected.max())
        files = json.loads(Path("raw/manifest.json").read_text())["files"]
        assert "weight0.bin" in files
        assert {path.name for path in Path("raw").glob("*.bin")} == set(files)
        for name, entry in files.items():
            raw = np.fromfile(f"raw/{name}", entry["type"]).reshape(entry["shape"])
            np.testing.assert_array_equal(raw, np.load(Path("npy", name).with_suffix(".npy")))


def test_onnx_and_the_manuals_numpy_take_and_undo_logs(aetrain, train, table):
    rows = np.column_stack([np.exp(2 * table["noise"]), table["small"], table["large"]])
    np.save("rows.npy", rows)
    train("rows.npy", data__scale="robust")
    names = {}
    exec(re.search(r"## NumPy.*?```python\n(.*?)```", MANUAL.read_text(), re.S)[1], names)
    aetrain("export", "run", "--format=npy", "-o", "npy")
    assert np.load("npy/log_unit.npy")[0] > 0 and np.load("npy/log_unit.npy")[1] == 0
    expected = outputs_of(aetrain, "reconstruct", "rows.npy")
    for found in names["run"]("npy", rows), run_onnx(aetrain, "both", rows)["reconstructions"]:
        np.testing.assert_allclose(found / abs(rows[1]), expected / abs(rows[1]), rtol=1e-4, atol=1e-4)


def test_the_manuals_numpy_runs_a_shortcut_over_a_window(aetrain, train):
    rows = np.exp(2 * np.random.default_rng(0).normal(size=(120, 2))) * [1, 50]
    np.save("rows.npy", rows)
    train("rows.npy", data__window=4, data__scale="robust", network__shortcut="yes")
    names = {}
    exec(re.search(r"## NumPy.*?```python\n(.*?)```", MANUAL.read_text(), re.S)[1], names)
    aetrain("export", "run", "--format=npy", "-o", "npy")
    windows = np.lib.stride_tricks.sliding_window_view(rows, (4, 2)).reshape(-1, 8)
    expected = outputs_of(aetrain, "reconstruct", "rows.npy")[3:]
    np.testing.assert_allclose(names["run"]("npy", windows)[:, -2:], expected, rtol=1e-3, atol=1e-4)


def test_an_export_spoils_no_input(aetrain, train, pictures):
    train("pictures.npy")
    inputs = {
        path: path.read_bytes() for path in (Path("run/model.safetensors"), *Path("run/weights").iterdir())
    }
    assert "belongs to a run" in aetrain("export", "run", "--format=raw", "-o", "run/weights", code=2).stderr
    assert (
        "is an input"
        in aetrain("export", "run", "--format=onnx", "-o", "run/model.safetensors", code=2).stderr
    )
    assert "--format" in aetrain("export", "run", "-o", "somewhere", code=2).stderr
    Path("mine").mkdir()
    Path("mine/mean.npy").write_text("mine")
    assert "holds other files" in aetrain("export", "run", "--format=npy", "-o", "mine", code=2).stderr
    assert Path("mine/mean.npy").read_text() == "mine"
    assert all(path.read_bytes() == content for path, content in inputs.items())
    aetrain("export", "run", "--format=raw", "-o", "out")
    assert Path("out/weight0.bin").exists()
    Path("out/weight9.npy").write_text("mine")
    aetrain("export", "run", "--format=npy", "--part=encoder", "-o", "out")
    assert not list(Path("out").glob("*.bin")) and Path("out/weight9.npy").exists()
    assert "rows of float64" in aetrain("export", "run", "-o", "x.onnx", apply__row_type="float64").stdout
