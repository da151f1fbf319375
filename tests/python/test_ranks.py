import json
import os
import signal
import subprocess
import time
from ctypes import byref, c_int
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from aetrain import BadInputError, _library

pytestmark = pytest.mark.usefixtures("all_threads")


@pytest.fixture(autouse=True)
def open_mpi_anywhere(monkeypatch):
    for name in "ALLOW_RUN_AS_ROOT", "ALLOW_RUN_AS_ROOT_CONFIRM", "MCA_rmaps_base_oversubscribe":
        monkeypatch.setenv(f"OMPI_{name}", "1")
    monkeypatch.setenv("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe")  # Open MPI 5
    monkeypatch.setenv("OMPI_MCA_btl", "^tcp,openib")
    monkeypatch.setenv("OMPI_MCA_btl_vader_single_copy_mechanism", "none")


def ranks(count):
    return (os.environ.get("MPIRUN", "mpirun"), "-n", str(count))


def assert_same_run(first, second):
    paths = list(Path(first, "weights").glob("*[0-9].bin"))
    assert paths
    for path in paths:
        expected, found = (
            np.fromfile(Path(run, "weights", path.name), np.float32) for run in (first, second)
        )
        assert expected.size and np.isfinite(expected).all()
        np.testing.assert_allclose(
            found, expected, atol=2e-5 * max(1, abs(expected).max()), err_msg=path.name
        )
    expected, found = (pd.read_csv(f"{run}/metrics.csv").filter(like="error") for run in (first, second))
    assert expected["train_error"].count() == len(expected) > 0
    np.testing.assert_allclose(found, expected, rtol=1e-4)


# 163 training rows make four batches of 40 and one of 3, or of 41 and one of 40: 20 steps a stage.
RECIPES = {
    "adam": {
        "finetune__batch_size": 41,
        "pretrain__batch_size": 41,
        "finetune__epochs": 5,
        "pretrain__epochs": 5,
    },
    "streamed, with idle ranks": {
        "run__memory": "1K",
        "device__engine": "clblast",
        "finetune__optimizer": "sgd",
        "pretrain__0__method": "pt",
        "pretrain__temperatures": 3,
    },
    "regularised": {
        "pretrain__method": "autoencoder",
        "pretrain__mask_noise": 0.2,
        "network__code": "logistic",
        "network__tied": "yes",
        "finetune__clip": 1,
        "finetune__dropout": 0.2,
        "finetune__shift": 1,
        "finetune__sparsity_target": 0.2,
    },
    "a classifier by cg": {
        "network__classifier": "yes",
        "data__train_labels": "labels.npy",
        "finetune__optimizer": "cg",
        "finetune__batch_size": 163,
        "finetune__epochs": 1,
    },
}
SMALL = {"data__validation": 0.197, "finetune__batch_size": 40, "pretrain__batch_size": 40}


@pytest.mark.parametrize("recipe", RECIPES)
def test_two_and_three_ranks_agree_with_one(train, pictures, recipe):
    keys = {**SMALL, "finetune__epochs": 4, "pretrain__epochs": 4, **RECIPES[recipe]}
    train("pictures.npy", "1", **keys)
    for count in 2, 3:
        done = train("pictures.npy", str(count), "--json", launcher=ranks(count), **keys)
        assert json.loads(done.stdout)["ranks"] == count
        assert done.stderr.count("network: ") == 1
        assert_same_run("1", str(count))


def test_ranks_agree_on_masked_networks_and_the_shortcut(aetrain, train, table):
    keys = {"network__masked": "yes", "network__shortcut": "yes", "masked__epochs": 3, "data__id": "id"}
    for count in 1, 3:
        train("table.csv", str(count), launcher=ranks(count), **keys)
        aetrain("score", str(count), "table.csv", "-o", f"{count}.csv")
    assert_same_run("1", "3")
    np.testing.assert_allclose(pd.read_csv("3.csv")["score"], pd.read_csv("1.csv")["score"], atol=1e-3)


UNITS = {
    "counts": {
        "network__input": "negative_binomial",
        "network__hidden": "tanh",
        "pretrain__epochs": 0,
        "finetune__mask_noise": 0.3,
        "data__train_batches": "labels.npy",
    },
    "top-k": {"network__code": "topk", "network__layers": 50, "network__active": 4, "pretrain__epochs": 0},
}


@pytest.mark.parametrize("units", UNITS)
def test_ranks_agree_on_counts_and_top_k_codes(train, pictures, units):
    np.save("rows.npy", pictures // 30)
    for count in 1, 3:
        train("rows.npy", str(count), launcher=ranks(count), **SMALL, **UNITS[units])
    assert_same_run("1", "3")


def test_ranks_agree_on_softmax_groups_and_learnt_variances(train, table):
    keys = {"network__input": "softmax", "network__layers": 6, "network__code": "logistic", "data__id": "id"}
    keys |= {"network__variance": "learnt", "pretrain__method": "pcd", "pretrain__keep": "best", **SMALL}
    for count in 1, 3:
        train("table.csv", str(count), launcher=ranks(count), **keys)
    assert_same_run("1", "3")


def children_of(pid):
    found = [
        int(child)
        for path in Path(f"/proc/{pid}/task").glob("*/children")
        for child in path.read_text().split()
    ]
    return found + [grandchild for child in found for grandchild in children_of(child)]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_rank_ends_all_and_the_run_resumes_on_other_ranks(train, pictures, number):
    keys = {
        **SMALL,
        "pretrain__method": "pcd",
        "pretrain__0__epochs": 400,
        "pretrain__0__learning_rate": 1e-4,
    }
    train("pictures.npy", "whole", **keys)
    command = [
        *ranks(2),
        os.environ["AETRAIN"],
        "whole/config.ini",
        "-o",
        "cut",
        "--set=run.checkpoint_seconds=0",
    ]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as launcher:
        while launcher.poll() is None and not Path("cut/checkpoint.safetensors").exists():
            time.sleep(0.002)
        os.kill(children_of(launcher.pid)[-1], number)
        assert launcher.wait(60) != 0
    assert not Path("cut/model.safetensors").exists()
    assert "resuming pretrain 0" in train("pictures.npy", "cut", "--resume", launcher=ranks(3), **keys).stderr
    assert_same_run("whole", "cut")


def test_a_failure_on_one_rank_ends_all_with_its_message(train, pictures):
    train("pictures.npy")
    for setting, message in (
        ("data.train=absent.npy", "cannot open"),
        ("run.seed=5", "differ from those of rank 0"),
    ):
        own = [os.environ["AETRAIN"], "run/config.ini", "-o", "next"]
        # Open MPI 5.0's mpirun crashes on an abort if its ranks have different command lines.
        script = f'[ "${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}}" = 0 ] || set -- "$@" --set {setting}; exec "$@"'
        command = [*ranks(2), "sh", "-c", script, "sh", *own]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert done.returncode == 2
        assert "aetrain: rank 1: " in done.stderr and message in done.stderr


def test_a_build_without_mpi_refuses_to_be_several_ranks(monkeypatch):
    monkeypatch.setenv("PMI_SIZE", "2")
    with pytest.raises(BadInputError, match="built without MPI, and cannot run as 2 ranks"):
        _library.call("ae_ranks_join", byref(c_int()), byref(c_int()))
