"""Builds the shared library, without MPI, and puts it in the wheel.

An editable install leaves the library in the checkout's build folder, where `make` keeps it current.
Otherwise it is built in a temporary folder, or in the one that AETRAIN_BUILD names.
"""

import os
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class LibraryHook(BuildHookInterface[Any]):
    def make(self, folder: str, *settings: str) -> Path:
        library = f"{folder}/python/libaetrain.so"
        jobs = len(os.sched_getaffinity(0))
        subprocess.run(
            ["make", f"-j{jobs}", f"BUILD={folder}", *settings, library], cwd=self.root, check=True
        )
        return Path(self.root, library)

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.folder = tempfile.TemporaryDirectory()
        if version == "editable":
            self.make("build")
            return
        if kept := os.environ.get("AETRAIN_BUILD"):
            library = self.make(kept)
        else:
            library = self.make(self.folder.name, "MPI=no", "CFLAGS=" + os.environ.get("CFLAGS", "-O2"))
        build_data["force_include"][str(library)] = "aetrain/libaetrain.so"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_").replace(".", "_")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.folder.cleanup()
