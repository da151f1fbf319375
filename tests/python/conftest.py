import os
import subprocess

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def all_threads(monkeypatch):
    """Lets the command choose its number of threads, where run.sh would give it one."""
    monkeypatch.delenv("POCL_MAX_PTHREAD_COUNT", raising=False)


@pytest.fixture
def aetrain():
    """Runs the command. Keywords are config keys, with __ for the dot."""

    def run(*arguments, launcher=(), code=0, **keys):
        settings = [f"--set={key.replace('__', '.')}={value}" for key, value in keys.items()]
        command = [*launcher, os.environ["AETRAIN"], *arguments, "--device=cpu", *settings]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300)
        assert done.returncode == code, done.stderr
        return done

    return run


@pytest.fixture
def train(aetrain):
    """Trains a small network on a file."""

    def run(data, folder="run", *arguments, **keys):
        with open("my.ini", "w") as config:
            config.write("[network]\nlayers = 24, 5\n[pretrain]\nepochs = 2\n[finetune]\nepochs = 5\n")
        return aetrain("my.ini", "-o", folder, *arguments, data__train=data, **keys)

    return run


@pytest.fixture
def pictures():
    """6 x 6 bytes, each with one bright row and one bright column."""
    random = np.random.default_rng(1)
    rows = random.integers(0, 40, (203, 6, 6), np.uint8)
    across, down = random.integers(0, 6, (2, 203))
    rows[np.arange(203), across, :] = rows[np.arange(203), :, down] = 255
    np.save("pictures.npy", rows)
    np.save("labels.npy", across)
    return rows.reshape(203, 36)


@pytest.fixture
def table():
    """Columns of very different scales, a category, an identifier and some gaps."""
    random = np.random.default_rng(2)
    cause = random.normal(size=150)
    frame = pd.DataFrame(
        {
            "id": [f"r{i}" for i in range(150)],
            "small": 1e-4 * cause,
            "large": 3e4 + 2e3 * cause**2,
            "colour": np.where(cause > 0.5, "red", np.where(cause < -0.5, "blue", "green")),
            "noise": random.normal(size=150),
        }
    )
    frame.loc[::17, "large"] = np.nan
    frame.to_csv("table.csv", index=False)
    return frame
