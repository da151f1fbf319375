"""Runs the commands of a folder in tests/released, and reads and compares what they write."""

import configparser
import csv
import json
import math
import shutil
import subprocess
import tomllib
from pathlib import Path

import numpy as np
import onnxruntime

RELEASED = Path(__file__).resolve().parents[1] / "released"
FIXTURES = RELEASED.parent / "fixtures"
INTERFACE = tomllib.loads((RELEASED / "interface.toml").read_text())

# These must be there, but their values depend on the machine, the moment or the last bit of a weight.
VARYING = {"seconds", "search_seconds", "device", "version", "crc32"}

# For sums of fp32 numbers in another order. Small results are differences of numbers near 1.
RELATIVE, ABSOLUTE = 1e-5, 5e-6
# Refining solves linear systems, which magnify that rounding.
REFINING_SLACK = 20
# `score` prints shares with three digits, so the last one can flip.
SHARE_STEP = 1.001e-3


def commands_of(release):
    lines = (release / "commands.txt").read_text().splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def copy_inputs(release, folder):
    for source in FIXTURES, release:
        shutil.copytree(source, folder, dirs_exist_ok=True)
    (folder / "flowers-run").mkdir()
    shutil.copy(FIXTURES / "checkpoint-v1.safetensors", folder / "flowers-run/checkpoint.safetensors")


def missing(released, names):
    """The released names that are not among these."""
    assert released
    return sorted(set(released) - set(names))


def observe(program, command, folder):
    """What a command line gives in that folder, as JSON values."""
    words = command.split()
    done = subprocess.run(
        [program, *words, "--json", "--device=cpu"], cwd=folder, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    seen = {"result": json.loads(done.stdout)}
    if "--resume" in words:  # a run that started again would end with the same model
        seen["resumed"] = [line for line in done.stderr.splitlines() if line.startswith("resuming")]
    if "-o" in words:
        seen["output"] = read(folder / words[words.index("-o") + 1])
    return seen


def read(path):
    if path.is_dir():
        return {child.name: read(child) for child in sorted(path.iterdir())}
    if path.name in ("checkpoint.safetensors", "report.html"):
        return "present"
    return READERS[path.suffix](path)


def describe(array):
    values = array.ravel().tolist()
    if array.dtype.kind == "f":
        values = [float(f"{value:.9g}") for value in values]
    return {"type": array.dtype.name, "shape": list(array.shape), "values": values}


def read_table(path):
    with path.open(newline="") as file:
        header, *rows = csv.reader(file, delimiter="\t" if path.suffix == ".tsv" else ",")
    cells = {name: [row[i] for row in rows] for i, name in enumerate(header)}
    return {"header": header, "cells": cells}


def read_raw(path):
    entry = json.loads(path.with_name("manifest.json").read_text())["files"][path.name]
    return describe(np.fromfile(path, entry["type"]).reshape(entry["shape"]))


def read_config(path):
    """Paths are cut to their last part."""
    config = configparser.ConfigParser(inline_comment_prefixes=";")
    config.read(path)
    return {
        f"{section}.{key}": value.rpartition("/")[2]
        for section in config.sections()
        for key, value in config[section].items()
    }


def read_schema(text):
    schema = json.loads(text)
    if "error_quantiles" in schema:
        schema["error_quantiles"] = schema["error_quantiles"][::100]
    return schema


def read_safetensors(path):
    types = {"F32": "<f4", "F64": "<f8", "I32": "<i4", "U8": "u1"}
    content = path.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    header = json.loads(content[8:start])
    metadata = header.pop("__metadata__")
    tensors = {
        name: np.frombuffer(content[start:][slice(*at["data_offsets"])], types[at["dtype"]]).reshape(
            at["shape"]
        )
        for name, at in header.items()
    }
    return {
        "metadata": {**metadata, "schema": read_schema(metadata["schema"])},
        "tensors": {name: describe(tensor) for name, tensor in tensors.items()},
    }


def read_onnx(path):
    """A graph is known by what it makes of three fixed rows."""
    session = onnxruntime.InferenceSession(path)
    (port,) = session.get_inputs()
    rows = (np.arange(3 * port.shape[1]).reshape(3, -1) * 37 % 101) / 10
    outputs = session.run(None, {port.name: rows.astype(np.float64 if "double" in port.type else np.float32)})
    return {
        "input": [port.name, port.type],
        "outputs": {
            out.name: describe(values) for out, values in zip(session.get_outputs(), outputs, strict=True)
        },
        "schema": read_schema(session.get_modelmeta().custom_metadata_map["schema"]),
    }


READERS = {
    ".bin": read_raw,
    ".csv": read_table,
    ".index": read_safetensors,
    ".ini": read_config,
    ".json": lambda path: json.loads(path.read_text()),
    ".npy": lambda path: describe(np.load(path)),
    ".onnx": read_onnx,
    ".safetensors": read_safetensors,
    ".tsv": read_table,
}


def slack_of(command):
    return REFINING_SLACK if "apply.refine_steps" in command else 1


def is_close(expected, found, slack):
    return math.isclose(expected, found, rel_tol=slack * RELATIVE, abs_tol=slack * ABSOLUTE)


def is_rounded_otherwise(expected, found, column, slack):
    """Whether two cells are close numbers. The same number in another spelling is other text."""
    try:
        first, second = float(expected), float(found)
    except ValueError:
        return False
    if column.startswith("share_"):
        return 0 < abs(first - second) < SHARE_STEP
    return first != second and is_close(first, second, slack)


def is_same(expected, found, where, slack):
    if type(expected) is not type(found):
        return False
    if isinstance(expected, float):
        return is_close(expected, found, slack)
    is_cell = where[-3:-2] == ("cells",)
    return expected == found or (is_cell and is_rounded_otherwise(expected, found, where[-2], slack))


def differences(expected, found, slack=1, where=()):
    """Yields each thing that is gone or has changed. New names are allowed, and new columns at the end."""
    if isinstance(expected, dict) and isinstance(found, dict):
        for name, value in expected.items():
            if name not in found:
                yield f"{'/'.join((*where, name))} is gone"
            elif name not in VARYING:
                kept = found[name][: len(value)] if name == "header" else found[name]
                yield from differences(value, kept, slack, (*where, name))
    elif isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        for i, pair in enumerate(zip(expected, found, strict=True)):
            yield from differences(*pair, slack, (*where, str(i)))
    elif not is_same(expected, found, where, slack):
        yield f"{'/'.join(where)} was {expected!r}, and is {found!r}"


def names_in(value, prefix=""):
    """Each name in a JSON value. A dot leads into an object, or into the objects of a list."""
    if isinstance(value, list):
        return {name for item in value for name in names_in(item, prefix)}
    if isinstance(value, dict):
        inner = (names_in(item, f"{prefix}{name}.") for name, item in value.items())
        return {prefix + name for name in value}.union(*inner)
    return set()
