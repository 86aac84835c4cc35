import shutil

import numpy as np
import pytest
from helpers import QUICK, edit_rig, fuse, mesh_names, read_report, write_png


def assert_refused(capture, out, *words):
    result = fuse(capture, out, *QUICK)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.count("\n") == 1
    for word in words:
        assert word in result.stderr
    assert not out.exists()


def repose(change):
    return lambda camera: camera.update(world_from_depth=change(np.array(camera["world_from_depth"])).tolist())


def scale_translation(pose, factor):
    pose[:3, 3] *= factor
    return pose


CAMERA_FAULTS = {
    "unit too large": (lambda camera: camera.update(depth_unit_m=1), ["depth_unit_m is 1", "expected"]),
    "unit ten times": (lambda camera: camera.update(depth_unit_m=0.01), ["depth_unit_m 0.01", " m away", "expected"]),
    "unit a tenth": (lambda camera: camera.update(depth_unit_m=0.0001), ["depth_unit_m 0.0001", " m away"]),
    "unit a quarter": (lambda camera: camera.update(depth_unit_m=0.00025), ["depth_unit_m were multiplied by 4"]),
    "millimetres": (repose(lambda pose: scale_translation(pose, 1000)), ["world_from_depth", "millimetres"]),
    "transposed": (repose(np.transpose), ["world_from_depth", "transposed"]),
    "inverted": (repose(np.linalg.inv), ["world_from_depth were inverted"]),
    "mirrored": (repose(lambda pose: pose * [-1, 1, 1, 1]), ["world_from_depth", "mirrored"]),
    "scaled": (repose(lambda pose: pose * [2, 2, 2, 1]), ["world_from_depth", "not rigid"]),
    "OpenGL": (repose(lambda pose: pose * [1, -1, -1, 1]), ["OpenGL"]),
    "size": (lambda camera: camera["depth"].update(width=512, height=424), ["640 x 576", "512 x 424", "000000.png"]),
    "huge": (lambda camera: camera["depth"].update(width=100000), ["depth.width", "8192"]),
    "normalised": (lambda camera: camera["depth"].update(fx=0.79, fy=0.88), ["depth.fx", "640 x 576"]),
    "other resolution": (
        lambda camera: camera["depth"].update(fx=252, fy=252, cx=160, cy=144),
        ["fx 252", "640 x 576"],
    ),
    "missing": (lambda camera: camera["depth"].pop("fy"), ["depth.fy is missing"]),
    "text": (lambda camera: camera["depth"].update(cx="319,5"), ["depth.cx", "expected a number"]),
    "lens model": (lambda camera: camera["depth"].update(distortion={"model": "fisheye"}), ["fisheye"]),
}


@pytest.mark.parametrize("fault", CAMERA_FAULTS)
def test_a_wrong_rig_stops_the_run_and_names_the_camera(capture, out, fault):
    change, words = CAMERA_FAULTS[fault]
    edit_rig(capture, lambda rig: change(rig["cameras"][1]))
    assert_refused(capture, out, "cam1", *words)


def test_nine_cameras_are_refused(capture, out):
    edit_rig(capture, lambda rig: rig.update(cameras=rig["cameras"] * 3))
    assert_refused(capture, out, "9 cameras", "1 to 8")


RAMP = np.add.outer(np.arange(576), np.arange(640)).astype("u2") + 1500
DEPTH_FAULTS = {
    "8-bit": (RAMP.astype("u1"), ["000000.png", "8-bit", "16-bit PNG"]),
    "false colour": (np.dstack([RAMP.astype("u1")] * 3), ["000000.png", "3 channel"]),
    "byte-swapped": (RAMP.byteswap(), ["bytes swapped"]),
}


@pytest.mark.parametrize("fault", DEPTH_FAULTS)
def test_depth_in_the_wrong_form_is_refused(capture, out, fault):
    pixels, words = DEPTH_FAULTS[fault]
    write_png(capture / "cam2/depth/000000.png", pixels)
    assert_refused(capture, out, "cam2", *words)


def test_jpeg_depth_is_refused(capture, out):
    shutil.rmtree(capture / "cam0/depth")
    shutil.copytree(capture / "cam0/color", capture / "cam0/depth")
    assert_refused(capture, out, "cam0", "000000.jpg", "16-bit PNG")


def test_a_camera_without_masks_has_its_subject_found_but_one_missing_mask_is_named(capture, out):
    shutil.rmtree(capture / "cam1/mask")
    (capture / "cam2/mask/000001.png").unlink()
    result = fuse(capture, out, *QUICK)
    assert "cam2: the mask of 000001.png is missing" in result.stderr
    assert "cam1" not in result.stderr
    assert mesh_names(out) == ["000000.ply", "000002.ply"]


def test_an_enormous_image_is_refused(capture, out):
    write_png(capture / "cam0/depth/000000.png", RAMP, claimed_size=(60000, 60000))
    assert_refused(capture, out, "cam0", "8192")


@pytest.mark.parametrize("name", ["depth/000001.png", "mask/000001.png"])
def test_a_cut_off_image_skips_only_its_frame(capture, out, name):
    file = capture / "cam2" / name
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    result = fuse(capture, out, *QUICK)
    assert result.returncode == 1
    assert f"frame 1 is skipped: cam2: {file} is cut off" in result.stderr
    assert mesh_names(out) == ["000000.ply", "000002.ply"]
    assert [frame["mesh"] for frame in read_report(out)["frames"]] == ["000000.ply", None, "000002.ply"]


def test_a_cut_off_photo_costs_only_its_colours(capture, out):
    file = capture / "cam2/color/000001.jpg"
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    result = fuse(capture, out, *QUICK)
    assert result.returncode == 0
    assert f"{file} is cut off" in result.stderr
    assert len(mesh_names(out)) == 3


def test_an_error_late_in_a_take_keeps_the_frames_before_it(capture, out):
    write_png(capture / "cam0/depth/000002.png", RAMP.astype("u1"))
    assert fuse(capture, out, *QUICK).returncode == 1
    assert mesh_names(out) == ["000000.ply", "000001.ply"]
    assert "8-bit" in read_report(out)["errors"][0]


def test_cuda_without_a_gpu_is_a_clear_error(capture, out, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    result = fuse(capture, out, "--device", "cuda")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "no GPU" in result.stderr
    assert not out.exists()
