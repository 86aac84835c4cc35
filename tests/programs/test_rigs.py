import json
import shutil

import numpy as np
import pytest
from helpers import QUICK, SHARED, fuse, mesh_names, read_ply, read_report, run


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    """One rig's recordings of a take, whose rig.json is a centimetre off, and of the empty room."""
    folder = tmp_path_factory.mktemp("room")
    assert run("vrecon-simulate", "--mkv", "--frames", 3, "--pose-error-mm", 10, "-o", folder).returncode == 0
    assert run("vrecon-simulate", "--mkv", "--frames", 1, "--act", "nobody", "-o", folder / "empty").returncode == 0
    return folder


def poses(text):
    return [np.array(camera["world_from_depth"]) for camera in json.loads(text)["cameras"]]


def figures(result, truth):
    return json.loads(run("vrecon-eval", result, truth, "--json", "--samples", 20000).stdout)


def test_recordings_give_the_subject_alone_and_any_range_agrees(room, out, tmp_path):
    result = fuse(room / "capture", out)
    assert (result.returncode, result.stderr) == (0, "")
    assert figures(out, room / "truth")["chamfer_mm"] < 2
    assert min(list(read_report(out)["pose_correction_mm"].values())[1:]) > 3
    vertices, _ = read_ply(out / "000001.ply")
    assert not np.any((vertices["green"] > 150) & (vertices["red"] < 80)), "the green table shows on the legs"

    files = sorted((room / "capture").glob("*.mkv"), reverse=True)
    assert run("vrecon-fuse", *files, "-o", tmp_path / "part", "--frames", "1:2").returncode == 0
    assert mesh_names(tmp_path / "part") == ["000001.ply"]
    assert (tmp_path / "part/000001.ply").read_bytes() == (out / "000001.ply").read_bytes()


def test_the_empty_room_and_bounds_narrow_the_search(room, out):
    result = fuse(room / "capture", out, *QUICK, "--no-refine", "--background", room / "empty/capture")
    assert (result.returncode, result.stderr) == (0, "")
    assert set(read_report(out)["pose_correction_mm"].values()) == {0}
    assert figures(out, room / "truth")["p2s_mm"] < 10
    assert fuse(room / "capture", out, *QUICK, "--bounds", -1, 1, -1, 1, 2, 1).returncode == 0
    assert read_ply(out / "000000.ply")[0]["y"].min() > 0.95
    result = fuse(room / "empty/capture", out / "nobody", *QUICK)
    assert "nobody was found in the capture volume" in result.stderr


def test_check_tells_good_poses_from_bad(room, tmp_path):
    def gaps_mm(rig):
        result = run("vrecon-rig", "check", room / "capture", "--rig", rig, "-o", tmp_path / "check.png")
        return [float(line.split()[-2]) for line in result.stdout.splitlines()]

    assert max(gaps_mm(room / "truth/rig.json")) < 2 < min(gaps_mm(room / "capture/rig.json"))
    assert (tmp_path / "check.png").read_bytes().startswith(b"\x89PNG")


def test_the_board_calibrates_bare_recordings(tmp_path):
    assert run("vrecon-simulate", "--mkv", "--act", "board", "--frames", 9, "-o", tmp_path).returncode == 0
    (tmp_path / "capture/rig.json").unlink()
    result = run("vrecon-rig", "calibrate", tmp_path / "capture")
    assert "from the board" in result.stderr
    found, truth = poses(result.stdout), poses((tmp_path / "truth/rig.json").read_text())
    middle = np.array([0, 1, 0, 1])
    for pose, true_pose in zip(found, truth, strict=True):
        moved = truth[0] @ np.linalg.inv(found[0]) @ pose @ np.linalg.inv(true_pose) @ middle
        assert np.linalg.norm(moved - middle) < 0.002
        assert pose[1, 3] == pytest.approx(true_pose[1, 3], abs=0.01)


def test_calibrating_without_a_target_fails_and_says_so(room):
    for target, words in [("auto", "it sees nobody"), ("board", "no camera sees the board")]:
        result = run("vrecon-rig", "calibrate", room / "empty/capture", "--target", target)
        assert (result.returncode, result.stdout) == (1, "")
        assert words in result.stderr


def test_import_names_what_is_unknown(room):
    result = run("vrecon-rig", "import", *sorted((room / "capture").glob("*.mkv")))
    cameras = json.loads(result.stdout)["cameras"]
    assert [camera["depth"]["width"] for camera in cameras] == [640] * 3
    assert all("world_from_depth" not in camera for camera in cameras)
    assert "world_from_depth is unknown" in result.stderr
    picked = run("vrecon-rig", "import", room / "truth/rig.json", "--cameras", "cam2,cam0")
    assert [camera["name"] for camera in json.loads(picked.stdout)["cameras"]] == ["cam2", "cam0"]


def test_the_lens_of_another_mode_is_doubted(tmp_path):
    for scale, is_doubted in ((1, False), (2 / 3, True), (1.5, True)):
        matrix = [900 * scale, 0, 0, 0, 900 * scale, 0, 955 * scale, 550 * scale, 1]
        (tmp_path / "lens.json").write_text(json.dumps({"width": 1920, "height": 1080, "intrinsic_matrix": matrix}))
        assert ("another mode" in run("vrecon-rig", "import", tmp_path / "lens.json").stderr) == is_doubted


def test_a_still_scene_is_fused_into_one_mesh(out, tmp_path):
    sample = SHARED / "samples/sequences/tum_fr1_rpy"
    if not sample.exists():
        pytest.skip("the shared data is absent")
    scene = shutil.copytree(sample, tmp_path / "scene")
    assert fuse(scene, out, "--voxel-mm", 15).returncode == 0
    assert mesh_names(out) == ["000000.ply"]
    vertices, _ = read_ply(out / "000000.ply")
    distances = np.linalg.norm([vertices["x"] - 1.3, vertices["y"] - 0.69, vertices["z"] - 1.57], axis=0)
    assert 1 < np.median(distances) < 2.5
