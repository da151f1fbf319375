"""The models, checkpoints and indexes of each release give what they gave then."""

import json
import os

import pytest
from releases import FIXTURES, RELEASED, commands_of, copy_inputs, differences, observe, slack_of

RECORDS = {path.parent: json.loads(path.read_text()) for path in sorted(RELEASED.glob("*/outputs.json"))}
CASES = [pytest.param(at, command, id=f"{at.name} {command}") for at in RECORDS for command in RECORDS[at]]


@pytest.mark.parametrize(("release", "command"), CASES)
def test_a_command_gives_what_the_release_gave(tmp_path, release, command):
    copy_inputs(release, tmp_path)
    found = observe(os.environ["AETRAIN"], command, tmp_path)
    assert list(differences(RECORDS[release][command], found, slack_of(command))) == []


def test_every_command_has_a_record_and_every_stored_file_a_command():
    assert RELEASED / "0.1.0" in RECORDS
    for release, record in RECORDS.items():
        assert list(record) == commands_of(release)
        stored = [*release.glob("*.safetensors"), *release.glob("*.index"), *release.glob("*-halfway")]
        assert stored
        assert {path.name for path in stored} <= set(" ".join(record).split())
    used = {word for record in RECORDS.values() for word in " ".join(record).split()}
    unused = {path.name for path in FIXTURES.glob("*.safetensors")} - used
    assert unused == {"checkpoint-v1.safetensors"} and "flowers-run" in used  # which holds it


def table(**cells):
    return {"header": list(cells), "cells": {name: [cell] for name, cell in cells.items()}}


@pytest.mark.parametrize(
    ("released", "found", "allowed"),
    [
        ({"a": 1}, {"a": 1, "b": 2}, True),
        ({"a": 1}, {"b": 1}, False),
        ({"a": 1}, {"a": 1.0}, False),
        ({"a": 2.0}, {"a": 2.000001}, True),
        ({"a": 2.0}, {"a": 2.0001}, False),
        ({"a": 2.0}, {"a": float("nan")}, False),
        ({"a": "2.0"}, {"a": "2.000001"}, False),
        ({"a": [1, 2]}, {"a": [1, 2, 3]}, False),
        ({"seconds": None}, {"seconds": 2.0}, True),
        ({"seconds": None}, {}, False),
        (table(a="1"), table(a="1", b="2"), True),
        (table(a="1"), table(b="2", a="1"), False),
        (table(a="2.5"), table(a="2.500001"), True),
        (table(a="2.5"), table(a="2.501"), False),
        (table(a="2.5"), table(a="2.50"), False),
        (table(a="2.5"), table(a=""), False),
        (table(a="red"), table(a="Red"), False),
        (table(share_1="0.25"), table(share_1="0.251"), True),
        (table(share_1="0.25"), table(share_1="0.252"), False),
    ],
)
def test_the_comparison_allows_only_additions_and_rounding(released, found, allowed):
    assert (list(differences(released, found)) == []) == allowed
