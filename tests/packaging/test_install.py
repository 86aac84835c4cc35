"""The installed library and the wheel, used from outside. Neither may refer to the checkout."""

import os
import shutil
import sys
import tempfile
import zipfile

from helpers import ROOT, mesh_names
from installation import BUILD, call, configure, install


def assert_independent(folder):
    for file in folder.rglob("*"):
        # Weights are compiled in, and assertions name their source files; no other path may be left.
        if file.is_file():
            content = file.read_bytes()
            assert os.fsencode(ROOT / "data") not in content, file
            assert file.suffix != ".cmake" or os.fsencode(ROOT) not in content, file
            assert not content.startswith(b"\x7fELF") or str(BUILD) not in call("readelf", "-d", file).stdout, file


def test_an_outside_project_builds_against_a_moved_installation(puppet, shoot, tmp_path):
    prefix = install(tmp_path / "first").rename(tmp_path / "prefix")
    assert_independent(prefix)
    project, build = shutil.copytree(ROOT / "examples/cpp", tmp_path / "project"), tmp_path / "build"
    configure(project, build, prefix)
    call("cmake", "--build", build, "--parallel", 2)
    call(prefix / "bin/vrecon-fuse", puppet / "capture", "-o", "out", cwd=tmp_path)
    shutil.rmtree(prefix)
    assert call(build / "meshes", puppet / "capture").stdout.count("litres, 0 open edges") == 3
    assert call(build / "stream", puppet / "capture").stdout.count(" faces") == 3
    call(build / "stages", puppet / "capture", tmp_path / "stages")
    assert len(mesh_names(tmp_path / "stages")) == 3
    for name in mesh_names(tmp_path / "out"):
        assert (tmp_path / "stages" / name).read_bytes() == (tmp_path / "out" / name).read_bytes()
    assert call(build / "sinks", puppet / "capture", tmp_path / "sinks").stdout.count("litres") == 3
    assert len(mesh_names(tmp_path / "sinks")) == 3
    assert (tmp_path / "sinks/take.mp4").exists()
    call(build / "mirror", shoot / "capture", tmp_path / "object.ply")
    assert (tmp_path / "object.ply").stat().st_size > 10000


def test_a_wheel_holds_the_package_the_programs_and_the_weights(puppet, tmp_path):
    pip = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")
    # In a folder beside the usual one, and with the same flags, ccache has every object already. That also takes the
    # CCACHE_BASEDIR that ./run sets; without it this test compiles everything again.
    with tempfile.TemporaryDirectory(dir=ROOT, prefix="build-wheel-") as folder:
        settings = [
            f"build-dir={folder}",
            "cmake.define.VRECON_WERROR=ON",
            "cmake.define.CMAKE_CXX_COMPILER_LAUNCHER=ccache",
        ]
        call(
            *pip, "wheel", ROOT, "--no-deps", "--no-build-isolation", "-w", tmp_path, *(f"-C{one}" for one in settings)
        )
    (wheel,) = tmp_path.glob("*.whl")
    assert {"vrecon/py.typed", "vrecon/_core.pyi"} < set(zipfile.ZipFile(wheel).namelist())
    site = tmp_path / "site"
    call(*pip, "install", "--no-deps", "--no-index", "--target", site, wheel)
    assert_independent(site)
    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    script = f"import vrecon.specular; vrecon.fuse('{puppet}/capture', 'a', voxel_mm=15); print(vrecon.__file__)"
    assert call(sys.executable, "-c", script, **elsewhere).stdout.startswith(str(site))
    call(site / "bin/vrecon-fuse", puppet / "capture", "-o", "b", "--voxel-mm", 15, **elsewhere)
    assert len(mesh_names(tmp_path / "a")) == len(mesh_names(tmp_path / "b")) == 3
