"""Builds the shared library, without MPI, and puts it in the wheel."""

import os
import subprocess
import sysconfig
import tempfile
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class LibraryHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.folder = tempfile.TemporaryDirectory()
        build = self.folder.name
        library = f"{build}/libaetrain.so"
        command = ["make", f"-j{os.cpu_count() or 1}", "MPI=no", f"BUILD={build}", library]
        subprocess.run(command, cwd=self.root, env={"CFLAGS": "-O2", **os.environ}, check=True)
        build_data["force_include"][library] = "aetrain/libaetrain.so"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_").replace(".", "_")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.folder.cleanup()
