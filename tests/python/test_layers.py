"""tools/check_layers.py passes a sound tree, and fails on each kind of violation."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

TOOL = Path(__file__).parents[2] / "tools" / "check_layers.py"
PUBLIC = '__attribute__((visibility("default")))'
SOUND = {
    "base/low.h": "int low(void);",
    "base/low.c": '#include "base/low.h"\nint low(void) { return 1; }',
    "config/keys.h": '#include "base/low.h"',
    "formats/cell.h": "",
    "api/entry.c": f'#include "config/keys.h"\n{PUBLIC} int ae_entry(void) {{ return low(); }}',
}
VIOLATIONS = {
    "config is not above base": {"base/other.h": '#include "config/keys.h"'},
    "config is not above formats": {"formats/cell.h": '#include "../config/keys.h"'},
    "may use only aetrain.h": {"cli/main.h": '#include "base/low.h"'},
    "is in no folder": {"extra/new.h": ""},
    "modules include each other": {
        "base/low.c": '#include "base/second.h"\nint low(void) { return 1; }',
        "base/second.h": '#include "third.h"',
        "base/third.h": '#include "base/low.h"',
    },
    "defines helper, which is neither": {"api/more.c": "int helper(void) { return 0; }"},
    "defines the public ae_stray": {"base/more.c": f"{PUBLIC} int ae_stray(void) {{ return 0; }}"},
    "calls the public ae_entry": {"base/more.c": "int ae_entry(void); int up(void) { return ae_entry(); }"},
}


def check(files):
    compiler = [*os.environ.get("CC", "cc").split(), "-fPIC", "-fvisibility=hidden", "-iquote", "src"]
    for name, text in files.items():
        for top in ("src", "build/src"):
            Path(top, name).parent.mkdir(parents=True, exist_ok=True)
        Path("src", name).write_text(text + "\n")
    objects = {source: Path("build", source).with_suffix(".o") for source in Path("src").rglob("*.c")}
    for source, compiled in objects.items():
        subprocess.run([*compiler, "-c", source, "-o", compiled], check=True)
    subprocess.run([*compiler, "-shared", *objects.values(), "-o", "build/libaetrain.so"], check=True)
    return subprocess.run([sys.executable, TOOL, "build"], capture_output=True, text=True)


def test_a_sound_tree_passes():
    done = check(SOUND)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("message", VIOLATIONS)
def test_a_violation_fails_and_is_named(message):
    done = check(SOUND | VIOLATIONS[message])
    assert done.returncode == 1
    assert message in done.stderr and len(done.stderr.splitlines()) == 1, done.stderr
