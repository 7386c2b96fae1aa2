"""Puts the kernels' machine code into the wheel. An editable install compiles on demand instead."""

import os
import platform
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def platform_tag(linux_architecture):
    """The code calls only the stable ABIs of Python, NumPy and the C library, by no version."""
    if linux_architecture or platform.libc_ver()[0] == "glibc":
        return f"manylinux_2_17_{linux_architecture or platform.machine()}"
    if sys.platform == "darwin":  # Python may be a universal build, but the kernels are not.
        return f"macosx_11_0_{platform.machine()}"
    return sysconfig.get_platform().replace("-", "_").replace(".", "_")


class KernelsHook(BuildHookInterface):
    def dependencies(self):
        return self.metadata.core.optional_dependencies["compile"]

    def initialize(self, version, build_data):
        if version == "editable":
            build_data["dependencies"] += self.dependencies()
            return
        # Names the architecture of a Linux wheel that is built on another.
        architecture = os.environ.get("SALTON_WHEEL_ARCHITECTURE", "")
        triple = architecture and f"{architecture}-unknown-linux-gnu"
        paths = filter(None, [str(Path(self.root, "src")), os.environ.get("PYTHONPATH")])
        settings = {"PYTHONPATH": os.pathsep.join(paths), "SALTON_CHECK_BOUNDS": "0"}
        self.objects = tempfile.TemporaryDirectory()
        command = [sys.executable, "-m", "salton.jit.building", self.objects.name, triple]
        subprocess.run(command, env=os.environ | settings, check=True)
        build_data["force_include"][self.objects.name] = "salton/jit/objects"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{platform_tag(architecture)}"
