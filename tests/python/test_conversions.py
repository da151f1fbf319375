"""A refusal's line of Python, run as it stands, must give a file that aetrain reads."""

import bz2
import gzip
import lzma
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io

VALUES = np.random.default_rng(1).integers(0, 9, (30, 3)) + 0.5
FRAME = pd.DataFrame(VALUES, columns=["a", "b", "c"])
NAME = "it's \\ \"é\" {csv}');raise SystemExit#"


def write_sqlite(path):
    with closing(sqlite3.connect(path)) as database:
        FRAME.to_sql("NAME", database, index=False)


def write_netcdf(path):
    with scipy.io.netcdf_file(path, "w") as file:
        file.createDimension("row", 30)
        file.createDimension("column", 3)
        file.createVariable("NAME", "d", ("row", "column"))[:] = VALUES


WRITERS = {
    "JSON Lines": ("t", lambda path: FRAME.to_json(path, orient="records", lines=True)),
    "JSON file": ("t", lambda path: FRAME.to_json(path, orient="records", indent=2)),
    "pickle": ("t", FRAME.to_pickle),
    "SQLite": ("t", write_sqlite),
    "Stata": ("t", lambda path: FRAME.to_stata(path, write_index=False, version=118)),
    "NetCDF": ("t", write_netcdf),
    "MATLAB": ("t.mat", lambda path: scipy.io.savemat(path, {"NAME": VALUES})),
    "2 arrays": ("t.npz", lambda path: np.savez(path, y=VALUES[:, 0], X=VALUES)),
}


def write_zip(content):
    with zipfile.ZipFile(NAME, "w") as archive:
        archive.writestr("o'clock", content)


PACKERS = {
    "plain": Path(NAME).write_bytes,
    "gzip": lambda content: Path(NAME).write_bytes(gzip.compress(content)),
    "bzip2": lambda content: Path(NAME).write_bytes(bz2.compress(content)),
    "xz": lambda content: Path(NAME).write_bytes(lzma.compress(content)),
    "zip": write_zip,
}
CASES = [(kind, "plain") for kind in WRITERS] + [
    (kind, list(PACKERS)[1 + index % 4]) for index, kind in enumerate(WRITERS) if WRITERS[kind][0] != "t.npz"
]


@pytest.mark.parametrize(("kind", "packer"), CASES)
def test_the_line_in_a_refusal_converts_the_file(aetrain, kind, packer):
    path, write = WRITERS[kind]
    write(path)
    PACKERS[packer](Path(path).read_bytes())
    message, line = aetrain("init", NAME, "-o", "my.ini", code=2).stderr.splitlines()[-2:]
    assert kind in message
    exec(line.strip(), {})
    as_array = Path(f"{NAME}.npy").exists()
    np.testing.assert_array_equal(np.load(f"{NAME}.npy") if as_array else pd.read_csv(f"{NAME}.csv"), VALUES)
