"""tools/bench/chart.py draws what the benchmark has saved."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

TOOL = Path(__file__).parents[2] / "tools" / "bench" / "chart.py"


def save(path, kind, jobs):
    table = {"device": "A & B", "kind": kind, "threads": 2, "jobs": jobs}
    Path(path).write_text(json.dumps({"tables": [table]}))


def test_a_bar_and_a_cell_show_each_sides_best_form():
    job = {"pytorch": {"fp32": 9.0, "bf16": 6.0}, "aetrain": [{"seconds": 8.0}, {"seconds": 2.0}]}
    slow = {"pytorch": {"fp32": 1.0}, "aetrain": [{"seconds": 2.0}]}
    save("gpu.json", "gpu", {"adam-100": job, "products": {"tuned_gflops": 1.0}})
    save("cpu.json", "cpu", {"dense-100": slow})
    command = [sys.executable, TOOL, "gpu.json", "Xeon=cpu.json", "-o", "chart.svg"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert lines[0] == "| Device | `adam-100` | `dense-100` |"
    assert lines[2:] == ["| A & B | 3.00 |  |", "| Xeon, 2 cores |  | 0.50 |"]
    _background, first, second = ElementTree.parse("chart.svg").iterfind("{*}rect")
    assert float(first.get("width")) / float(second.get("width")) == pytest.approx(6, rel=0.01)
