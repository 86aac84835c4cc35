"""Configuring the build on machines that are not set up as ours is, and for a conda package."""

import re

from helpers import ROOT, run


def test_an_nvcc_that_does_not_work_gives_a_build_without_cuda(tmp_path):
    nvcc = tmp_path / "nvcc"
    nvcc.write_text("#!/bin/sh\necho 'error: unsupported GNU version!' >&2\nexit 1\n")
    nvcc.chmod(0o755)
    build = tmp_path / "build"
    result = run("cmake", "-G", "Ninja", "-S", ROOT, "-B", build, f"-DCMAKE_CUDA_COMPILER={nvcc}", "-DVRECON_TESTS=OFF")
    assert result.returncode == 0, result.stderr
    assert "without CUDA" in result.stderr
    assert "unsupported GNU version" in result.stderr
    assert "VRECON_WITH_CUDA" not in (build / "build.ninja").read_text()


def test_the_conda_recipe_has_the_projects_version():
    version = re.search(r"project\(vrecon VERSION ([\d.]+)", (ROOT / "CMakeLists.txt").read_text())[1]
    assert f'version: "{version}"' in (ROOT / "recipe/recipe.yaml").read_text()
