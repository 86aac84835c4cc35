"""The one-call jobs, and how the package behaves in a Python process."""

import importlib.util
import json
import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from helpers import ROOT, fuse, mesh_bytes, mesh_names, points_of, read_ply, read_report, run

import vrecon


def test_python_gives_the_programs_meshes(puppet, out, tmp_path):
    assert fuse(puppet / "capture", tmp_path / "program", "--voxel-mm", 10).returncode == 0
    seen = []
    summary = vrecon.fuse(puppet / "capture", out, voxel_mm=10, threads=1, progress=lambda *step: seen.append(step))
    assert (summary.meshes, summary.errors, seen[-1]) == (3, [], (3, 3))
    assert mesh_bytes(out) == mesh_bytes(tmp_path / "program")
    assert read_report(out)["options"]["threads"] == 1
    (mesh,) = vrecon.reconstruct(str(puppet / "capture"), frames=(1, 2), voxel_mm=10)
    assert np.array_equal(mesh.vertices, points_of(read_ply(out / "000001.ply")[0]))
    printed = json.loads(run("vrecon-eval", out, puppet / "truth", "--json").stdout)
    assert vrecon.evaluate(out, puppet / "truth").chamfer_mm == pytest.approx(printed["chamfer_mm"])
    assert max(vrecon.check_rig(puppet / "capture").disagreement_m) < 0.004


def test_errors_keep_their_message(puppet, tmp_path):
    with pytest.raises(vrecon.Error, match=r"caf\\xe9 is not a folder"):
        vrecon.reconstruct(tmp_path / os.fsdecode(b"caf\xe9"))
    with pytest.raises(vrecon.Error, match='surface is "poisson"; expected "network" or "tsdf"'):
        vrecon.reconstruct(puppet / "capture", surface="poisson")
    with pytest.raises(TypeError, match="no option 'voxel'"):
        vrecon.reconstruct(puppet / "capture", voxel=5)
    with pytest.raises(ZeroDivisionError):
        vrecon.fuse(puppet / "capture", tmp_path, voxel_mm=15, progress=lambda done, total: total / 0)


def test_a_damaged_frame_is_skipped_with_a_warning(capture):
    (capture / "cam0/depth/000001.png").write_bytes(b"")
    with pytest.warns(vrecon.CaptureWarning, match="frame 1 is skipped: cam0"):
        assert [mesh.frame for mesh in vrecon.reconstruct(capture, voxel_mm=15)] == [0, 2]


def test_other_threads_run_while_it_computes(puppet):
    meshes = vrecon.reconstruct(puppet / "capture")
    worker = threading.Thread(target=next, args=[meshes])
    worker.start()
    turns = 0
    while worker.is_alive():
        turns += 1
        time.sleep(0.001)
    assert turns > 10


def test_ctrl_c_stops_a_job_that_can_then_be_resumed(long_capture, out):
    script = "import signal, sys, vrecon; signal.signal(2, signal.default_int_handler); vrecon.fuse(*sys.argv[1:])"
    with subprocess.Popen([sys.executable, "-c", script, long_capture, out], stderr=subprocess.PIPE) as process:
        while not (out / "000000.ply").exists() and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.stderr.read()
    done = len(mesh_names(out))
    assert 0 < done == read_report(out)["meshes"] < 12
    assert vrecon.fuse(long_capture, out, frames=(0, done + 1), resume=True).kept == done


USES = {
    "torch": "assert torch.ones(300, 300).matmul(torch.ones(300)).sum() == 90000",
    "cv2": "assert cv2.imencode('.png', numpy.zeros((9, 9), 'u1'))[0]",
    "open3d": "assert open3d.geometry.TriangleMesh.create_sphere().is_watertight()",
}


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize("other", USES)
def test_it_works_beside_other_packages(puppet, other, first):
    if not importlib.util.find_spec(other):
        pytest.skip(f"{other} is not installed")
    imports = f"import numpy, {other}, vrecon" if first else f"import vrecon, {other}, numpy"
    job = f"assert len(next(vrecon.reconstruct('{puppet}/capture', voxel_mm=15, window=1)).faces) > 9000"
    result = run(sys.executable, "-c", "\n".join([imports, USES[other], job, USES[other]]))
    assert (result.returncode, result.stderr) == (0, "")


def test_the_stubs_match_and_everything_has_a_docstring():
    specular = pytest.importorskip("vrecon._specular")
    aliases = vars(vrecon._options)
    for module, stub in ((vrecon._core, "_core.pyi"), (specular, "_specular.pyi")):
        declared = {}
        exec("from __future__ import annotations\n" + (ROOT / "python/vrecon" / stub).read_text(), declared)
        public = {name: item for name, item in declared.items() if name[0] != "_" and name not in aliases}
        ours = {name: item for name, item in public.items() if getattr(item, "__module__", "") in (None, "builtins")}
        assert set(ours) == {name for name in dir(module) if name[0] != "_"}
        for name, item in ours.items():
            real = getattr(module, name)
            assert {key for key in dir(item) if key[0] != "_"} == {key for key in dir(real) if key[0] != "_"}, name
            assert len(real.__doc__.strip().splitlines()) > (0 if isinstance(real, type) else 1), name


def test_a_mirror_objects_hull_from_arrays_is_its_sphere():
    specular = pytest.importorskip("vrecon.specular")
    lens = vrecon.Lens(128, 128, 200, 200, 63.5, 63.5)
    mask = np.hypot(*(np.indices((128, 128)) - 63.5)) < 200 * np.tan(np.arcsin(0.2))
    photos = []
    for direction in np.random.default_rng(1).normal(size=(24, 3)):
        z = direction / np.linalg.norm(direction)
        x = np.cross(z, [0, 0, 1]) / np.hypot(*z[:2])
        pose = np.vstack([np.column_stack([x, np.cross(z, x), z, [1, 2, 3] - z]), [0, 0, 0, 1]])
        photos.append(specular.Photo(np.full((128, 128, 3), 100, "u1"), mask, lens, pose))
    result = specular.reconstruct(photos, method="hull")
    assert np.allclose(np.linalg.norm(result.mesh.vertices - [1, 2, 3], axis=1), 0.2, rtol=0.05)
    # Photos of one grey show no reflections, so without a panorama they too give the hull.
    with pytest.warns(UserWarning, match="only the visual hull"):
        assert specular.reconstruct(photos).lighting is None
