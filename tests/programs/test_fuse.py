import json
import shutil

import numpy as np
import pytest
from helpers import QUICK, SHARED, assert_closed_and_outward, fuse, mesh_names, read_ply, read_report, run, write_png


def test_a_take_gives_closed_accurate_meshes_a_report_and_a_preview(puppet, capture, out):
    result = fuse(capture, out)
    assert (result.returncode, result.stderr) == (0, "")
    assert mesh_names(out) == ["000000.ply", "000001.ply", "000002.ply"]
    assert_closed_and_outward(out / "000001.ply")
    assert read_ply(out / "000001.ply")[0].dtype.names == ("x", "y", "z", "red", "green", "blue", "confidence")
    assert (
        json.loads(run("vrecon-eval", out, puppet / "truth", "--json", "--samples", 20000).stdout)["chamfer_mm"] < 1.2
    )

    report = read_report(out)
    assert {"sliding_fusion", "geonet_points", "color"} < report["stage_seconds_per_frame"].keys()
    assert report["warnings"] == report["errors"] == []
    assert [frame["mesh"] for frame in report["frames"]] == mesh_names(out)
    assert (out / "preview.png").read_bytes().startswith(b"\x89PNG")


def test_a_real_capture_gives_a_closed_mesh(out):
    capture = SHARED / "bench/studio/kick/capture"
    if not capture.exists():
        pytest.skip("../shared/bench is absent")
    assert fuse(capture, out).returncode == 0
    assert_closed_and_outward(out / "000000.ply")


def test_a_rig_with_a_bom_and_crlf_gives_the_same_bytes(capture, out, tmp_path):
    saved = tmp_path / "from notepad.json"
    saved.write_bytes(b"\xef\xbb\xbf" + (capture / "rig.json").read_bytes().replace(b"\n", b"\r\n"))
    assert fuse(capture, out, *QUICK, "--frames", "1:2").returncode == 0
    (capture / "rig.json").unlink()
    assert fuse(capture, tmp_path / "again", *QUICK, "--frames", "1:2", "--rig", saved).returncode == 0
    assert mesh_names(out) == ["000001.ply"]
    assert (out / "000001.ply").read_bytes() == (tmp_path / "again/000001.ply").read_bytes()


def test_a_range_gives_a_whole_runs_meshes_and_passes_over_a_bad_neighbour(capture, out, tmp_path):
    assert fuse(capture, tmp_path / "whole", *QUICK).returncode == 0
    assert fuse(capture, out, *QUICK, "--frames", "1:2").returncode == 0
    assert (out / "000001.ply").read_bytes() == (tmp_path / "whole/000001.ply").read_bytes()
    write_png(capture / "cam0/depth/000002.png", np.zeros((576, 640), "u1"))
    result = fuse(capture, tmp_path / "damaged", *QUICK, "--frames", "1:2")
    assert (result.returncode, result.stderr) == (0, "")


def test_colour_may_have_alpha_or_be_absent(capture, out):
    for camera in capture.glob("cam*"):
        shutil.rmtree(camera / "color")
    (capture / "cam0/color").mkdir()
    write_png(capture / "cam0/color/000000.png", np.full((576, 640, 4), [200, 100, 30, 255], "u1"))
    assert fuse(capture, out, "--voxel-mm", 15).returncode == 0
    vertices = read_ply(out / "000000.ply")[0]
    assert np.allclose([vertices[name].mean() for name in ("red", "green", "blue")], [200, 100, 30], atol=3)
    assert "red" not in read_ply(out / "000001.ply")[0].dtype.names
    assert read_report(out)["warnings"] == ["cam0: no colour image for this frame (frames 1-2)"]


def test_an_empty_frame_a_dropped_frame_and_a_gap_are_reported(capture, out):
    for camera in capture.glob("cam*"):
        write_png(camera / "mask/000000.png", np.zeros((576, 640), "u1"))
    (capture / "cam1/depth/000001.png").unlink()
    for file in list(capture.rglob("000002.*")):
        file.rename(file.with_stem("000007"))
    result = fuse(capture, out, *QUICK)
    assert result.returncode == 0
    assert mesh_names(out) == ["000001.ply", "000007.ply"]
    for words in (
        "cam2: the mask is empty (frame 0)",
        "cam1: no depth image for this frame (frame 1)",
        "gap after frame 1",
    ):
        assert words in result.stderr
        assert any(words in warning for warning in read_report(out)["warnings"])
    assert fuse(capture, out, *QUICK, "--frames", ":1").returncode == 1


@pytest.mark.parametrize("name", ["000002.ply", "report.json", "preview.png"])
def test_a_users_own_file_is_never_overwritten(capture, out, name):
    out.mkdir()
    (out / name).write_text("mine")
    result = fuse(capture, out, *QUICK)
    assert result.returncode == 1
    assert name in result.stderr
    assert [(file.name, file.read_text()) for file in out.iterdir()] == [(name, "mine")]
