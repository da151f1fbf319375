"""Has a released build write the fixtures and outputs of tests/released/VERSION.

    build/venv/bin/python tests/python/record_release.py BUILD

First make that folder, with the last release's *.ini and commands.txt and with lines for what is new. Then
add the new names to interface.toml and header.c. A folder that has been recorded never changes.
"""

import ctypes
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from releases import RELEASED, VARYING, commands_of, copy_inputs, observe

# The stage and the epoch after which each config's checkpoint is taken, and the rows to index.
RUNS = {
    "rbm": (b"pretrain", 4, None),
    "binary": (b"finetune", 1, "pictures.npy"),
    "table": (b"finetune", 36, "table.csv"),
}


def write_table(path, rows):
    pd.DataFrame(rows).rename(columns=lambda name: f"c{name}" if isinstance(name, int) else name).to_csv(
        path, index=False, float_format="%.4g", na_rep="NA"
    )


def write_data(folder):
    random = np.random.default_rng(1)

    def with_gaps(rows):
        return np.where(random.random(rows.shape) < 0.15, np.nan, rows)

    bits = random.integers(0, 2, (3, 9))[random.integers(0, 3, 42)] ^ (random.random((42, 9)) < 0.2)
    write_table(folder / "bits.csv", bits[:37])
    write_table(folder / "new-bits.csv", bits[37:])
    write_table(folder / "gappy-bits.csv", with_gaps(bits[37:]))

    pictures = random.integers(0, 60, (42, 3, 4), np.uint8)
    pictures[range(42), random.integers(0, 3, 42)] = pictures[range(42), :, random.integers(0, 4, 42)] = 255
    np.save(folder / "pictures.npy", pictures[:37])
    np.save(folder / "new-pictures.npy", pictures[37:])
    np.save(folder / "gappy-pictures.npy", with_gaps(pictures[37:]).astype(np.float32))

    cause, noise = random.normal(size=(2, 45))
    table = pd.DataFrame({"id": [f"r{i}" for i in range(45)], "length": with_gaps(20 + 3 * cause)})
    table["colour"] = np.where(cause > 0.5, "red", np.where(cause < -0.5, "blue", "dark, green"))
    table["weight"], table["offset"] = with_gaps(500 + 40 * cause**2), noise
    table["state"] = np.where(abs(noise) > 1, "faulty", "ok")
    table.loc[[3, 38], "colour"] = table.loc[39, "weight"] = None
    table.loc[40, "colour"] = "unseen"
    write_table(folder / "table.csv", table[:37])
    write_table(folder / "new-table.csv", table[37:])
    write_table(folder / "whole-table.csv", table.dropna()[:5])
    (folder / "new-labels.txt").write_text("a\nb\na\na\nb\nb\na\na\n")

    write_table(folder / "codes-2.csv", random.normal(size=(4, 2)))
    write_table(folder / "codes-5.csv", random.random((4, 5)))
    write_table(folder / "codes-10.csv", random.integers(0, 2, (4, 10)))
    write_table(folder / "bytes.csv", with_gaps(random.integers(0, 256, (6, 4))))
    x, y = random.normal(size=(2, 6))
    write_table(
        folder / "points.csv", {"id": list("abcdef"), "x": x, "y": y, "kind": ["9", "10", "<b>=Oak"] * 2}
    )


class Event(ctypes.Structure):
    _fields_ = (
        ("kind", ctypes.c_int),
        *((name, ctypes.c_char_p) for name in ("text", "stage")),
        *((name, ctypes.c_int) for name in ("layer", "epoch")),
    )


def train_until(build, config_path, run, stage, epoch):
    """Cancels from the listener, since a signal would not stop at a known epoch."""
    epoch_event, cancelled = 2, 5
    library = ctypes.CDLL(build / "libaetrain.so")
    notify = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(Event), ctypes.c_void_p)(
        lambda event, _: (event[0].kind, event[0].stage, event[0].epoch) == (epoch_event, stage, epoch)
    )
    listener = (ctypes.c_void_p * 2)(ctypes.cast(notify, ctypes.c_void_p))
    config, result, error = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.create_string_buffer(4 + 8192)
    status = (
        library.ae_config_create(ctypes.byref(config), error)
        or library.ae_config_load(config, bytes(config_path), error)
        or library.ae_config_set(config, b"device.select", b"cpu", error)
        or library.ae_train(config, bytes(run), 0, listener, ctypes.byref(result), error)
    )
    assert status == cancelled, error.raw[4:].rstrip(b"\0")


def write_fixtures(build, release, scratch):
    def aetrain(*words):
        subprocess.run([build / "aetrain", *words, "--device=cpu", "--quiet"], cwd=release, check=True)

    for name, (stage, epoch, indexed) in RUNS.items():
        aetrain(f"{name}.ini", "-o", scratch / name)
        shutil.copy(scratch / name / "model.safetensors", release / f"{name}.safetensors")
        if indexed:
            aetrain("index", f"{name}.safetensors", indexed, "-o", f"{name}.index")
        halfway = f"{name}-halfway"
        train_until(build, release / f"{name}.ini", scratch / halfway, stage, epoch)
        (release / halfway).mkdir()
        shutil.copy(scratch / halfway / "checkpoint.safetensors", release / halfway)


def without_varying(value):
    if isinstance(value, dict):
        return {name: None if name in VARYING else without_varying(item) for name, item in value.items()}
    return value


def write_outputs(build, release, scratch):
    outputs = {}
    for i, command in enumerate(commands_of(release)):
        copy_inputs(release, scratch / str(i))
        outputs[command] = without_varying(observe(build / "aetrain", command, scratch / str(i)))
    text = json.dumps(outputs, indent=1, allow_nan=False)
    for innermost in r"\[\n[^][{}]*\]", r'\{\n *"type"[^{}]*\}':
        text = re.sub(innermost, lambda match: json.dumps(json.loads(match[0])), text)
    (release / "outputs.json").write_text(text + "\n")


def main(build):
    release = RELEASED / subprocess.check_output([build / "aetrain", "--version"], text=True).split()[1]
    if (release / "outputs.json").exists():
        sys.exit(f"{release} has been recorded already")
    write_data(release)
    with tempfile.TemporaryDirectory() as scratch:
        write_fixtures(build, release, Path(scratch))
        write_outputs(build, release, Path(scratch))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
