"""The wheel, which the other tests here run on, and an editable install."""

import importlib.metadata
import subprocess
import sys
from pathlib import Path

import aetrain

CHECKOUT = Path(__file__).parents[2]

# Every manylinux system has these.
BASE_LIBRARIES = {"libc", "libm", "libdl", "libpthread", "libgcc_s", "libstdc++", "libz"}


def test_the_wheel_bundles_every_library_but_the_base_systems():
    listing = subprocess.check_output(["ldd", Path(aetrain.__file__).with_name("libaetrain.so")], text=True)
    found = dict(line.strip().split(" => ") for line in listing.splitlines() if " => " in line)
    bundled = {name for name, path in found.items() if "/aetrain.libs/" in path}
    assert {"libclblast", "libOpenCL"} <= {name.split("-")[0] for name in bundled}
    assert {name.split(".")[0] for name in found.keys() - bundled} <= BASE_LIBRARIES


def test_the_wheel_has_the_notices_of_what_it_bundles():
    notices = {file.name: file for file in importlib.metadata.files("aetrain") if "bundled" in file.parts}
    assert "Apache" in notices["libclblast1"].read_text()


def test_an_editable_install_finds_the_library():
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-build-isolation", "--no-deps"]
    subprocess.run([*pip, "--target", "site", "--editable", CHECKOUT], check=True)
    # The wheel must not be found first.
    script = (
        "import site, sys; rest = sys.path; sys.path = []; site.addsitedir('site'); sys.path += rest\n"
        "import aetrain; print(aetrain.__file__, aetrain.__version__, sep='\\n')"
    )
    source, version = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert Path(source).samefile(CHECKOUT / "tools/python/aetrain/__init__.py")
    assert version == aetrain.__version__
