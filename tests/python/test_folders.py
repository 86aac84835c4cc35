"""Capture folders as people save them."""

import os
import shutil

import cv2
import numpy as np
import pytest
from helpers import QUICK, edit_rig, fuse, mesh_bytes, mesh_names

import vrecon

os.environ["OPENCV_IO_ENABLE_OPENEXR"] = "1"  # OpenCV writes EXR only when asked to.


@pytest.fixture(scope="module")
def usual(puppet, tmp_path_factory):
    folder = tmp_path_factory.mktemp("usual")
    assert fuse(puppet / "capture", folder, *QUICK).returncode == 0
    return mesh_bytes(folder)


def rename(pattern, new_name):
    def change(capture):
        for path in list(capture.glob(pattern)):
            path.rename(path.with_name(new_name(path)))

    return change


def resave(pattern, suffix, convert=np.asarray):
    def change(capture):
        for path in list(capture.glob(pattern)):
            pixels = convert(cv2.imdecode(np.fromfile(path, "u1"), cv2.IMREAD_UNCHANGED))
            path.unlink()
            new_path = path.with_suffix(suffix or path.suffix)
            if suffix == ".npy":
                np.save(new_path, pixels)
            else:
                cv2.imencode(new_path.suffix, pixels)[1].tofile(new_path)

    return change


def metres(depth):
    return np.where(depth == 0, np.nan, depth / 1000).astype("f4")


def soften(mask):
    """Blurs a mask's edge, as a matting network does, but keeps each pixel on its side of one half."""
    blurred = cv2.GaussianBlur(mask, (0, 0), 4)
    return np.where(mask, np.maximum(blurred, 130), np.minimum(blurred, 125)).astype("u1")


def label_halves(mask):
    """Gives the upper half of the subject one label and the lower half another, as if they were two people."""
    labels = np.where(np.arange(len(mask)) < len(mask) / 2, 1, 7)[:, None]
    return np.where(mask, labels, 0).astype("u1")


def name_by_time(late_ms):
    """Names the images in seconds, at 29.97 frames a second, with each camera late by its own time."""

    def name(path):
        late_s = late_ms[int(path.parts[-3][-1])] / 1000 + (0.004 if path.parent.name == "color" else 0)
        return f"{1700000000 + int(path.stem) / 29.97 + late_s:.6f}{path.suffix}"

    return rename("*/*/*", name)


VARIANTS = {
    "rgb": rename("*/color", lambda _: "rgb"),
    "masks": rename("*/mask", lambda _: "Masks"),
    "upper case": rename("*/*", lambda path: path.name.upper()),
    "upper-case suffixes": rename("*/*/*", lambda path: path.name.upper()),
    "depth0001": rename("*/*/*", lambda path: path.parent.name + path.name[2:]),
    "frame_000001": rename("*/*/*", lambda path: "frame_" + path.name),
    "times": name_by_time([0, 11, -9]),
    "BMP photos": resave("*/color/*", ".bmp"),
    "TIFF masks": resave("*/mask/*", ".tif"),
    "JPEG masks": resave("*/mask/*", ".jpg"),
    "soft mattes": resave("*/mask/*", None, soften),
    "masks of labels": resave("*/mask/*", None, label_halves),
    "16-bit TIFF": resave("*/depth/*", ".tiff"),
    "16-bit NPY": resave("*/depth/*", ".npy"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_gives_the_usual_meshes(capture, out, usual, variant):
    VARIANTS[variant](capture)
    result = fuse(capture, out, *QUICK)
    assert (result.returncode, result.stderr) == (0, "")
    assert mesh_bytes(out) == usual


def name_channel(name):
    """Saves depth as EXR, whose one channel OpenCV calls Y, and renames that in the header."""

    def change(capture):
        resave("*/depth/*", ".exr", metres)(capture)
        for path in capture.glob("*/depth/*"):
            path.write_bytes(path.read_bytes().replace(b"\0Y\0", b"\0" + name + b"\0", 1))

    return change


IN_METRES = {suffix: resave("*/depth/*", suffix, metres) for suffix in (".exr", ".tiff", ".npy")} | {
    "EXR with only R": name_channel(b"R"),
    "EXR with only V": name_channel(b"V"),
    "EXR with black green and blue": resave(
        "*/depth/*", ".exr", lambda z: cv2.merge([0 * np.float32(z)] * 2 + [metres(z)])
    ),
}


@pytest.mark.parametrize("variant", IN_METRES)
def test_depth_in_metres_gives_the_usual_shape(puppet, capture, variant):
    IN_METRES[variant](capture)
    edit_rig(capture, lambda rig: [camera.update(depth_unit_m=1) for camera in rig["cameras"]])
    found, expected = (next(vrecon.reconstruct(path, voxel_mm=15)) for path in (capture, puppet / "capture"))
    assert vrecon.compare(found, expected).chamfer_mm < 0.1


def test_clocks_that_do_not_overlap_need_an_offset(capture, out, usual):
    name_by_time([0, 41000, 0])(capture)
    refused = fuse(capture, out, *QUICK)
    assert refused.returncode == 1
    assert "--time-offset-ms" in refused.stderr
    assert "cam1=-41000.0" in refused.stderr
    assert fuse(capture, out, *QUICK, "--time-offset-ms", "cam1=-41000").returncode == 0
    assert mesh_bytes(out) == usual
    assert "cam9" in fuse(capture, out, *QUICK, "--time-offset-ms", "cam9=1").stderr


def test_images_that_are_not_used_are_named(capture, out, usual):
    shutil.copytree(capture / "cam0/color", capture / "cam0/pictures")
    shutil.copy(capture / "cam1/color/000001.jpg", capture / "cam1/color/000007.jpg")
    result = fuse(capture, out, *QUICK)
    assert "pictures" in result.stderr
    assert "000007.jpg" in result.stderr
    assert mesh_bytes(out) == usual


@pytest.mark.parametrize("cameras", ["*", "cam1"])
def test_mirrored_images_are_called_so(capture, out, cameras):
    resave(f"{cameras}/*/*", None, np.fliplr)(capture)
    result = fuse(capture, out, *QUICK)
    assert result.returncode == 1
    assert "images were flipped left to right" in result.stderr
    assert "negated" not in result.stderr


def test_one_cause_gives_a_few_lines(long_capture, out, tmp_path):
    capture = shutil.copytree(long_capture, tmp_path / "capture")
    for mask in sorted(capture.glob("cam1/mask/*"))[1:]:
        mask.unlink()
    result = fuse(capture, out, *QUICK)
    assert mesh_names(out) == ["000000.ply"]
    assert 0 < result.stderr.count("\n") <= 4
