"""RealSense .db3 files from the maker's own recorder."""

import numpy as np
import pytest

import vrecon

recorder = pytest.importorskip("db3_recorder")  # It needs pyrealsense2.

WIDTH, HEIGHT = 64, 48
START_MS = 1.7e12
PERIOD_MS = 1000 / 29.97
DEPTH_UNIT_M = 0.00025

# One red pixel, or two where the format shares colour between neighbours.
RED = {"rgb8": [255, 0, 0], "bgr8": [0, 0, 255], "rgba8": [255, 0, 0, 255], "bgra8": [0, 0, 255, 255]}
RED |= {"yuyv": [81, 90, 81, 240], "uyvy": [90, 81, 240, 81]}


def record(path, numbers, serial="7", color="rgb8", compress=False, late_ms=0):
    """Records red frames in which frame n has a depth of 4000 + n."""
    lens = {"width": WIDTH, "height": HEIGHT, "fy": 52, "cx": 31, "cy": 25}
    pixel_bytes = 2 if color in ("yuyv", "uyvy") else len(RED[color])
    device = recorder.Device(
        serial=serial,
        depth=recorder.Stream(lens | {"fx": 51}, "z16", 2),
        color=recorder.Stream(lens | {"fx": 52}, color, pixel_bytes),
        depth_unit_m=DEPTH_UNIT_M,
        color_from_depth=[[0.8, -0.6, 0, 0.015], [0.6, 0.8, 0, 0.001], [0, 0, 1, 0.002]],
    )
    red = np.resize(np.array(RED[color], "u1"), (HEIGHT, WIDTH * pixel_bytes))
    frames = [
        recorder.Frame(n, START_MS + late_ms + n * PERIOD_MS, np.full((HEIGHT, WIDTH), 4000 + n, "u2"), red)
        for n in numbers
    ]
    recorder.write_db3(path, device, frames, compress)


def moments(capture):
    return [[None if depth is None else int(depth[0, 0]) - 4000 for depth in frame.depths] for frame in capture]


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("color", RED)
def test_a_db3_gives_what_was_recorded(tmp_path, color, compress):
    record(tmp_path / "a.db3", range(5), color=color, compress=compress)
    capture = vrecon.Capture(tmp_path / "a.db3")
    (camera,) = capture.rig.cameras
    assert (camera.serial, camera.depth.fx, camera.color.fx, camera.depth.cy) == ("7", 51, 52, 25)
    assert camera.depth_unit_m == pytest.approx(DEPTH_UNIT_M)
    expected_pose = [[0.8, -0.6, 0, 0.015], [0.6, 0.8, 0, 0.001], [0, 0, 1, 0.002]]
    assert np.allclose(camera.color_from_depth[:3], expected_pose, atol=1e-5)
    frames = list(capture)
    assert moments(frames) == [[n] for n in range(5)]
    for n, frame in enumerate(frames):
        assert frame.times_us[0] == pytest.approx(1000 * (START_MS + n * PERIOD_MS), abs=2, rel=0)
        assert np.allclose(frame.colors[0], [255, 0, 0], atol=4)


def test_db3_files_are_paired_by_time(tmp_path):
    record(tmp_path / "a.db3", [0, 1, 2, 4], serial="1")
    record(tmp_path / "b.db3", [1, 2, 3, 4], serial="2", late_ms=12)
    cameras = [vrecon.Capture(tmp_path / name).rig.cameras[0] for name in ("a.db3", "b.db3")]
    capture = vrecon.Capture(tmp_path, rig=vrecon.Rig(cameras))
    assert moments(capture) == [[0, None], [1, 1], [2, 2], [None, 3], [4, 4]]


@pytest.mark.filterwarnings("ignore:.*a photo is left out")
def test_a_db3_that_is_cut_off_gives_its_first_frames(tmp_path):
    record(tmp_path / "a.db3", range(30))
    whole = (tmp_path / "a.db3").read_bytes()
    (tmp_path / "cut.db3").write_bytes(whole[: len(whole) * 2 // 3])
    with pytest.warns(vrecon.CaptureWarning, match="cut off"):
        found = moments(vrecon.Capture(tmp_path / "cut.db3"))
    assert 10 < len(found) < 30
    assert found == [[n] for n in range(len(found))]


@pytest.mark.filterwarnings("ignore::vrecon.CaptureWarning")
def test_a_damaged_db3_is_read_or_refused(tmp_path):
    record(tmp_path / "a.db3", range(3), compress=True)
    whole = np.fromfile(tmp_path / "a.db3", "u1")
    random = np.random.default_rng(1)
    refused = 0
    for _ in range(300):
        damaged = whole.copy()
        damaged[random.choice(np.flatnonzero(whole), 8)] = random.integers(0, 256, 8)
        damaged.tofile(tmp_path / "damaged.db3")
        try:
            assert len(list(vrecon.Capture(tmp_path / "damaged.db3"))) <= 3
        except vrecon.Error:
            refused += 1
    assert 0 < refused < 300
