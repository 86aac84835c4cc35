"""Takes without masks, and rigs that go wrong in mid-take."""

import shutil

import cv2
import numpy as np
import pytest
from helpers import QUICK, fuse, mesh_bytes, run

import vrecon

COARSE = {"surface": "tsdf", "voxel_mm": 15, "window": 1}
FRAMES = 12


def simulate(folder, *options):
    assert run("vrecon-simulate", "-o", folder, *options).returncode == 0
    return folder


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    """The puppet in a room, with a table at its legs."""
    return simulate(tmp_path_factory.mktemp("room"), "--room", "--frames", 3, "--pose-error-mm", 10)


@pytest.fixture(scope="module")
def empty_room(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("empty"), "--room", "--frames", 1, "--act", "nobody")


@pytest.fixture(scope="module")
def marching(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("marching"), "--frames", FRAMES)


def distance_to_truth_mm(mesh, scene):
    return vrecon.compare(mesh, vrecon.read_mesh(scene / f"truth/{mesh.frame:06}.ply"), samples=10000).p2s_mm


def last_live_mesh(room, **options):
    capture = vrecon.Capture(room / "capture")
    live = vrecon.Reconstructor(capture.rig, **COARSE, **options)
    return [mesh for frame in capture for mesh in live.push(frame.depths, frame.colors)][-1]


def test_the_table_is_kept_only_when_all_is_asked_for(room, tmp_path):
    assert fuse(room / "capture", tmp_path / "people", *QUICK).returncode == 0
    assert fuse(room / "capture", tmp_path / "all", *QUICK, "--keep", "all").returncode == 0
    assert vrecon.evaluate(tmp_path / "people", room / "truth").p2s_mm < 4
    assert vrecon.evaluate(tmp_path / "all", room / "truth").p2s_mm > 40

    def orange_pixels(folder):
        picture = cv2.imread(str(folder / "subjects.jpg")).astype(int)
        return np.count_nonzero(picture[..., 2] > picture[..., 0] + 50)

    assert 5000 < orange_pixels(tmp_path / "people") < 0.9 * orange_pixels(tmp_path / "all")


def test_keep_is_refused_with_masks(puppet, out):
    result = fuse(puppet / "capture", out, "--keep", "all")
    assert (result.returncode, "--keep" in result.stderr, "has masks" in result.stderr) == (1, True, True)


@pytest.mark.filterwarnings("ignore::vrecon.CaptureWarning")
def test_live_frames_correct_the_poses(room):
    refined, as_given = (last_live_mesh(room, refine_poses=refine) for refine in (True, False))
    assert distance_to_truth_mm(refined, room) < 0.7 * distance_to_truth_mm(as_given, room)


@pytest.mark.filterwarnings("ignore::vrecon.CaptureWarning")
def test_live_frames_take_the_empty_room_and_bounds(room, empty_room):
    from_capture = last_live_mesh(room, keep="all", background=empty_room / "capture")
    assert distance_to_truth_mm(from_capture, room) < 4
    from_arrays = last_live_mesh(room, keep="all", background=next(vrecon.Capture(empty_room / "capture")).depths)
    assert np.array_equal(from_arrays.vertices, from_capture.vertices)
    assert last_live_mesh(room, bounds_m=(-1, 1, -1, 1, 2, 1)).vertices[:, 1].min() > 0.95


def test_a_camera_that_is_two_frames_late_is_paired_anew(marching, tmp_path, out):
    capture = shutil.copytree(marching / "capture", tmp_path / "capture")
    for image in sorted(capture.glob("cam1/*/*"), reverse=True):
        image.rename(image.with_stem(f"{int(image.stem) + 2:06}"))
    options = (*QUICK, "--frames", "4:7")
    assert "cam1: from frame 0 on, its images show each moment 2 frame(s) later" in fuse(capture, out, *options).stderr
    assert fuse(marching / "capture", tmp_path / "usual", *options).returncode == 0
    assert mesh_bytes(out) == mesh_bytes(tmp_path / "usual")


@pytest.fixture(scope="module")
def bumped(marching, tmp_path_factory):
    """The marching take, whose third camera turns aside by 8 pixels at frame 7."""
    capture = shutil.copytree(marching / "capture", tmp_path_factory.mktemp("bumped") / "capture")
    lens = vrecon.read_rig(capture / "rig.json").cameras[2].depth
    matrix = np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]])
    turn = cv2.Rodrigues(np.array([0, 8 / lens.fx, 0]))[0]
    rows, columns = np.indices((lens.height, lens.width))
    rays = np.dstack([columns, rows, np.ones_like(rows)]) @ np.linalg.inv(matrix).T
    for image in capture.glob("cam2/[dm]*/*"):
        if int(image.stem) < 7:
            continue
        pixels = cv2.imread(str(image), cv2.IMREAD_UNCHANGED)
        if image.parent.name == "depth":
            pixels = np.rint(pixels * (rays @ turn[2])).astype("u2")
        homography = matrix @ turn @ np.linalg.inv(matrix)
        cv2.imwrite(str(image), cv2.warpPerspective(pixels, homography, pixels.shape[::-1], flags=cv2.INTER_NEAREST))
    return capture


def test_a_bump_is_corrected_and_a_range_has_the_whole_runs_bytes(marching, bumped, tmp_path, out):
    result = fuse(bumped, out, *QUICK)
    assert result.returncode == 0
    (line,) = result.stderr.splitlines()
    assert ("cam2" in line, "frame 7" in line) == (True, True)
    assert vrecon.evaluate(out / "000009.ply", marching / "truth/000009.ply").p2s_mm < 3
    assert fuse(bumped, tmp_path / "range", *QUICK, "--frames", "6:9").returncode == 0
    assert mesh_bytes(tmp_path / "range").items() < mesh_bytes(out).items()


def test_check_looks_at_the_whole_take(marching, bumped):
    assert max(vrecon.check_rig(marching / "capture").disagreement_m) < 0.003
    with pytest.warns(vrecon.CaptureWarning, match="^cam2"):
        check = vrecon.check_rig(bumped)
    assert check.disagreement_m[2] > 0.005
