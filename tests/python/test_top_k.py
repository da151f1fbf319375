"""Top-k codes against NumPy: encoding, the report, dead units and exports."""

import json
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from aetrain import Autoencoder
from aetrain._model import Model
from test_export import run_onnx

TOP_K = {"network__code": "topk", "network__layers": 70, "network__active": 3, "pretrain__epochs": 0}
TOP_K |= {"finetune__learning_rate": 0.02, "finetune__weight_decay": 0}


def save_mixtures(rows=3000):
    """Each row adds three of 40 directions to a large offset."""
    random = np.random.default_rng(0)
    directions = random.normal(size=(40, 21))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    chosen = np.argsort(random.random((rows, 40)))[:, :3]
    mixed = (random.uniform(1, 2, (rows, 3, 1)) * directions[chosen]).sum(1) + 5
    np.save("rows.npy", mixed.astype(np.float16))
    return np.load("rows.npy").astype(float), directions


def top_k(net_inputs, count=3):
    return np.where(net_inputs >= np.sort(net_inputs)[:, [-count]], np.maximum(net_inputs, 0), 0)


def read_tensors(path):
    content = Path(path).read_bytes()
    start = 8 + struct.unpack("<Q", content[:8])[0]
    return {
        name: np.frombuffer(content[start:][slice(*own["data_offsets"])], np.float32).reshape(own["shape"])
        for name, own in json.loads(content[8:start]).items()
        if name != "__metadata__"
    }


def test_it_finds_the_directions_and_codes_report_and_exports_are_numpys(aetrain, train):
    rows, directions = save_mixtures()
    summary = json.loads(train("rows.npy", "run", "--json", finetune__epochs=60, **TOP_K).stdout)
    model = Model.load("run")
    decoder, offset = model.tensor("layers.1.weight").T, model.tensor("input.offset")
    np.testing.assert_allclose(np.linalg.norm(decoder, axis=1), 1, rtol=1e-6)
    assert ((directions @ decoder.T).max(1) > 0.9).mean() > 0.8
    codes = top_k((rows - offset) @ model.tensor("layers.0.weight").T + model.tensor("layers.0.bias"))
    rebuilt = codes @ decoder + model.tensor("layers.1.bias") + offset
    unexplained = ((rebuilt - rows) ** 2).sum() / ((rows - rows.mean(0)) ** 2).sum()
    assert summary["unexplained_variance"] == pytest.approx(unexplained, rel=1e-3)

    aetrain("encode", "run", "rows.npy", "-o", "codes.npz")
    np.testing.assert_allclose(scipy.sparse.load_npz("codes.npz").toarray(), codes, atol=1e-4)
    aetrain("encode", "run", "rows.npy", "-o", "codes.npy")
    sparse_codes = scipy.sparse.load_npz("codes.npz")
    assert sparse_codes.has_canonical_format
    np.testing.assert_array_equal(sparse_codes.toarray(), np.load("codes.npy"))
    aetrain("decode", "run", "codes.npz", "-o", "out.npy")
    np.testing.assert_allclose(np.load("out.npy"), rebuilt, atol=1e-4)
    np.testing.assert_allclose(Autoencoder.load("run").transform(rows[:1]), codes[:1], atol=1e-4)

    units = pd.read_csv("run/units.csv")
    np.testing.assert_array_equal(units["firings"], (codes > 0).sum(0))
    alive = units["firings"] > 1
    np.testing.assert_array_equal(units[["row_1", "row_2"]][alive], np.argsort(-codes, 0)[:2].T[alive])
    assert summary["dead_units"] == (units["firings"] == 0).sum()
    assert f"<b>{100 * summary['unexplained_variance']:.3g}%</b>" in Path("run/report.html").read_text()

    both = run_onnx(aetrain, "both", rows)
    np.testing.assert_allclose(both["codes"], codes, atol=1e-4)
    np.testing.assert_allclose(both["reconstructions"], rebuilt, atol=1e-4)
    aetrain("export", "run", "--format=saelens", "-o", "lens")
    lens, config = read_tensors("lens/sae_weights.safetensors"), json.loads(Path("lens/cfg.json").read_text())
    assert config.items() >= {"d_in": 21, "d_sae": 70, "k": 3, "apply_b_dec_to_input": True}.items()
    np.testing.assert_allclose(
        top_k((rows - lens["b_dec"]) @ lens["W_enc"] + lens["b_enc"]), codes, atol=1e-4
    )
    np.testing.assert_allclose(codes @ lens["W_dec"] + lens["b_dec"], rebuilt, atol=1e-4)


def test_revival_brings_dead_units_back(train):
    random = np.random.default_rng(0)
    np.save("rows.npy", random.normal(size=(4000, 8)) * 0.5 ** np.arange(8))
    keys = TOP_K | {"network__active": 2, "finetune__epochs": 60}
    dead = [
        json.loads(train("rows.npy", "run", "--json", "--force", finetune__revival=rate, **keys).stdout)[
            "dead_units"
        ]
        for rate in (0, 0.01)
    ]
    assert dead[0] > 10 and dead[1] < dead[0] / 2


def test_streamed_and_resumed_rows_give_the_same_bytes(train):
    save_mixtures(500)
    keys = TOP_K | {"finetune__decay": "none", "finetune__warmup": 0}
    train("rows.npy", "whole", finetune__epochs=14, **keys)
    train("rows.npy", "parts", finetune__epochs=9, run__memory="4K", **keys)
    train("rows.npy", "parts", "--resume", finetune__epochs=14, run__memory="4K", **keys)
    assert Path("whole/model.safetensors").read_bytes() == Path("parts/model.safetensors").read_bytes()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"network__layers": "9, 70"}, "to be the only layer"),
        ({"network__active": 71}, "at most the units of network.layers"),
        ({"network__tied": "yes"}, "another code than topk"),
        ({"pretrain__epochs": 1}, "pretrain.epochs needs to be 0"),
        ({"network__code": "relu"}, "network.active needs network.code = topk"),
    ],
)
def test_what_a_top_k_code_cannot_have_is_refused(train, keys, message):
    save_mixtures(20)
    assert message in train("rows.npy", code=2, **TOP_K | keys).stderr


def test_init_makes_room_for_the_active_units_and_refuses_what_training_would(aetrain):
    save_mixtures(100)
    aetrain("init", "rows.npy", "-o", "my.ini", network__code="topk", network__active=64)
    assert "layers = 512" in Path("my.ini").read_text()
    refusal = aetrain(
        "init", "rows.npy", "-o", "two.ini", code=2, network__code="topk", network__layers="9,5"
    )
    assert "the only layer" in refusal.stderr and not Path("two.ini").exists()
