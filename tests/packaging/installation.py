"""Installs the build that is being tested, and configures outside projects against the installation."""

import shutil
import subprocess
from pathlib import Path

BUILD = Path(shutil.which("vrecon-fuse")).parents[1]


def call(*words, **keywords):
    """Runs a command that must succeed."""
    result = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=False, **keywords)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result


def install(prefix, *options):
    call("cmake", "--install", BUILD, "--prefix", prefix, *options)
    return prefix


def configure(project, build, prefix, *options):
    settings = ["-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_BUILD_TYPE=Release"]
    return call("cmake", "-S", project, "-B", build, *settings, *options)
